package boost

import (
	"cmp"
	"slices"
	"strings"

	"github.com/cordon-ci/cordon/suites/internal/framework"
)

// ourVariables stand for flags that cordon sets or applies itself, so no test gets them.
var ourVariables = []string{
	"BOOST_TEST_RUN_FILTERS", "BOOST_TEST_LIST_CONTENT", "BOOST_TEST_LIST_LABELS", "BOOST_TEST_RESULT_CODE",
	"BOOST_TEST_LOGGER", "BOOST_TEST_LOG_FORMAT", "BOOST_TEST_LOG_SINK", "BOOST_TEST_OUTPUT_FORMAT",
	"BOOST_TEST_REPORT_FORMAT", "BOOST_TEST_REPORT_LEVEL", "BOOST_TEST_REPORT_SINK",
}

// variables adds those that hold if a suite or an entry sets them, but not if the
// shell does. They shuffle the tests, make comparisons pass, or wait for a person.
var variables = slices.Concat(ourVariables, []string{
	"BOOST_TEST_RANDOM", "BOOST_TEST_SAVE_PATTERN", "BOOST_TEST_WAIT_FOR_DEBUGGER", "BOOST_TEST_AUTO_START_DBG",
})

func withoutVariables(env []string) []string {
	env = slices.Clone(env)
	for _, name := range ourVariables {
		env = framework.Without(env, name)
	}
	return env
}

// arguments is a Boost.Test command line, less the flags that are ours to set.
type arguments struct {
	options  []string
	custom   []string // "--" and the program's own
	filters  []string // the value of each --run_test
	reports  []string // the files that it names for its logs and its report
	logLevel string
	obstacle string // a flag or variable under which the cases can't be run one by one
}

// longFlags are those that matter here, and shortFlags those of them that have a letter.
var (
	longFlags = []string{
		"run_test", "log_level", "logger", "log_format", "log_sink", "output_format", "report_format", "report_level", "report_sink",
		"color_output", "no_color_output", "result_code", "no_result_code", "list_content", "list_labels", "help", "version",
	}
	shortFlags = map[string]string{
		"-t": "run_test", "-l": "log_level", "-f": "log_format", "-k": "log_sink", "-o": "output_format", "-m": "report_format",
		"-r": "report_level", "-e": "report_sink", "-x": "color_output", "-c": "result_code", "-?": "help",
	}
)

// parseArgs reads a command line, and then the variables for the flags that it lacks.
func parseArgs(args, env []string) (a arguments) {
	if i := slices.Index(args, "--"); i >= 0 {
		args, a.custom = args[:i], args[i:]
	}
	for len(args) > 0 {
		flag, value, n := nextFlag(args)
		if !a.take(flag, value, strings.Join(args[:n], " ")) {
			a.options = append(a.options, args[:n]...)
		}
		args = args[n:]
	}
	if filter, _ := framework.Lookup(env, "BOOST_TEST_RUN_FILTERS"); filter != "" && a.filters == nil {
		a.filters = []string{filter}
	}
	level, _ := framework.Lookup(env, "BOOST_TEST_LOG_LEVEL")
	a.logLevel = cmp.Or(a.logLevel, level)
	for _, flag := range []string{"list_content", "list_labels", "result_code"} {
		name := "BOOST_TEST_" + strings.ToUpper(flag)
		if value, set := framework.Lookup(env, name); set {
			a.take(flag, value, name+"="+value)
		}
	}
	return a
}

// nextFlag returns the flag that the words begin with, if it is one of longFlags,
// its value, and how many words it takes. A long flag may be cut short.
func nextFlag(words []string) (flag, value string, n int) {
	if flag, short := shortFlags[words[0]]; short {
		if len(words) > 1 && !strings.HasPrefix(words[1], "-") {
			return flag, words[1], 2
		}
		return flag, "", 1
	}
	word, long := strings.CutPrefix(words[0], "--")
	name, value, _ := strings.Cut(word, "=")
	meant := slices.DeleteFunc(slices.Clone(longFlags), func(flag string) bool { return !strings.HasPrefix(flag, name) })
	if !long || len(meant) != 1 {
		return "", "", 1
	}
	return meant[0], value, 1
}

// take notes a flag, and reports whether it is to be kept from the program.
func (a *arguments) take(flag, value, typed string) bool {
	switch flag {
	case "":
		return false
	case "run_test":
		a.filters = append(a.filters, value)
	case "log_sink", "report_sink":
		a.reports = append(a.reports, value)
	case "logger": // FORMAT,LEVEL,FILE for each, with colons between
		for logger := range strings.SplitSeq(value, ":") {
			if fields := strings.Split(logger, ","); len(fields) == 3 {
				a.reports = append(a.reports, fields[2])
			}
		}
	case "log_level":
		a.logLevel = value
	case "result_code":
		if slices.Contains([]string{"n", "no", "0", "false"}, strings.ToLower(value)) {
			a.obstacle = typed
		}
	case "no_result_code", "list_content", "list_labels", "help", "version":
		a.obstacle = typed
	}
	return true
}

// words returns the line again, with all its filters in one --run_test, and one
// more for each further choice. A listing keeps the tests that each of them selects.
func (a arguments) words(further ...[]string) []string {
	words := slices.Clone(a.options)
	if a.logLevel != "" {
		words = append(words, "--log_level="+a.logLevel)
	}
	for _, choice := range append([][]string{a.filters}, further...) {
		if len(choice) > 0 {
			words = append(words, "--run_test="+strings.Join(choice, ":"))
		}
	}
	return append(words, a.custom...)
}

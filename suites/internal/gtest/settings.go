package gtest

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"

	"github.com/cordon-ci/cordon/suites/internal/framework"
)

// variables are those by which gtest would leave tests out, or stop early, or print
// otherwise than cordon expects. Others that begin with GTEST_ keep their effect.
var variables = []string{
	"GTEST_BREAK_ON_FAILURE", "GTEST_BRIEF", "GTEST_COLOR", "GTEST_FAIL_FAST", "GTEST_FILTER", "GTEST_FLAGFILE",
	"GTEST_LIST_TESTS", "GTEST_REPEAT=0", "GTEST_SHARD_INDEX", "GTEST_SHARD_STATUS_FILE", "GTEST_SHUFFLE",
	"GTEST_STREAM_RESULT_TO", "GTEST_TOTAL_SHARDS",
	"TESTBRIDGE_TEST_ONLY", "TESTBRIDGE_TEST_RUNNER_FAIL_FAST", "TEST_PREMATURE_EXIT_FILE", "TEST_TMPDIR",
}

// flagValue returns the last value of --gtest_NAME among the suite's arguments and in
// their files of flags. A flag with no value has "1".
func flagValue(s framework.Suite, name string) (value string, given bool) {
	var words []string
	for _, arg := range s.Args {
		words = append(words, arg)
		if file, ok := strings.CutPrefix(arg, "--gtest_flagfile="); ok {
			flags, _ := os.ReadFile(framework.Resolve(s.Dir, file)) // gtest will say if it is missing
			words = append(words, strings.Split(string(flags), "\n")...)
		}
	}
	for _, word := range words {
		if flag, text, valued := strings.Cut(word, "="); flag == "--gtest_"+name {
			if value, given = text, true; !valued {
				value = "1"
			}
		}
	}
	return value, given
}

// setting returns the value of a flag, or else of the variable that stands for it.
func setting(s framework.Suite, name string) (value string, set bool) {
	if value, given := flagValue(s, name); given {
		return value, true
	}
	return framework.Lookup(s.Env, "GTEST_"+strings.ToUpper(name))
}

// runsDisabled reads the switch as gtest does, to which a variable of "false" is on.
func runsDisabled(s framework.Suite) bool {
	if value, given := flagValue(s, "also_run_disabled_tests"); given {
		return strings.IndexAny(value, "0fF") != 0
	}
	value, set := framework.Lookup(s.Env, "GTEST_ALSO_RUN_DISABLED_TESTS")
	return set && value != "0"
}

func reports(s framework.Suite) []string {
	output, set := setting(s, "output")
	if !set {
		file, _ := framework.Lookup(s.Env, "XML_OUTPUT_FILE")
		return []string{file}
	}
	switch format, path, _ := strings.Cut(output, ":"); {
	case format == "":
		return nil
	case strings.HasSuffix(path, "/"):
		return []string{path + filepath.Base(s.Paths[0]) + "." + format}
	default:
		return []string{cmp.Or(path, "test_detail."+format)}
	}
}

package host

import (
	"errors"
	"slices"
	"strings"

	"github.com/cordon-ci/cordon/internal/check"
	"github.com/cordon-ci/cordon/internal/clip"
	"github.com/cordon-ci/cordon/isolate"
)

// The variables that hold the sanitizers' options. Of two values for one option,
// the later holds.
const (
	asanOptions  = "ASAN_OPTIONS"
	lsanOptions  = "LSAN_OPTIONS"
	ubsanOptions = "UBSAN_OPTIONS"
	tsanOptions  = "TSAN_OPTIONS"
)

// watch reads the reports of one process, and of those that it starts.
type watch struct {
	folder string // for the logs of the whole run
	muted  bool
	logs   []logFolder
}

func (w *watch) Prepare(c isolate.Command) (_ isolate.Command, err error) {
	c.Env = slices.Clone(c.Env)
	// Without a stack, a report has no function for its signature, and a bug in a
	// library's header has no line of the user's.
	c.Env = setOptions(c.Env, ubsanOptions, "print_stacktrace=1", lookup(c.Env, ubsanOptions))
	if w.muted {
		c.Env = addOption(addOption(c.Env, lsanOptions, "detect_leaks=0"), tsanOptions, "report_bugs=0")
	}
	c.Env, w.logs, err = divertLogs(c, w.folder)
	return c, err
}

func (w *watch) Read(e *check.Evidence) {
	var r reader
	var err error
	if mayHaveReports(e.Output) {
		err = r.read(strings.NewReader(e.Output))
	}
	for _, logs := range w.logs {
		err = errors.Join(err, logs.deliver(r.read))
	}
	report := r.result()
	for i := range report.Findings {
		report.Findings[i].Advisory = true
	}
	switch {
	case err != nil:
		report.Unchecked = "a host sanitizer's log: " + err.Error()
	case !report.Absent && !e.Exit.OK() && len(w.logs) == 0 && clip.Mark.MatchString(e.Output):
		report.Unchecked = "a host sanitizer's reports may have been cut from the output; give it a log_path"
	}
	e.Add(report)
}

// lookup returns a variable's last value, which is the one that holds.
func lookup(env []string, name string) string {
	for _, pair := range slices.Backward(env) {
		if value, ok := strings.CutPrefix(pair, name+"="); ok {
			return value
		}
	}
	return ""
}

func setOptions(env []string, variable string, options ...string) []string {
	return append(env, variable+"="+strings.Trim(strings.Join(options, ":"), ":"))
}

// addOption gives an option a value that wins over the user's.
func addOption(env []string, variable, option string) []string {
	return setOptions(env, variable, lookup(env, variable), option)
}

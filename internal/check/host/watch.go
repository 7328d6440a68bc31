package host

import (
	"errors"
	"slices"
	"strings"
	"syscall"

	"github.com/cordon-ci/cordon/internal/check"
	"github.com/cordon-ci/cordon/internal/clip"
	"github.com/cordon-ci/cordon/isolate"
)

// watch reads the reports of one process, and of those that it starts.
type watch struct {
	folder string // for the logs of the whole run
	muted  bool
	shared bool // the process runs several tests

	halts bool // the user has TSan end the process at its first report
	logs  []logFolder
}

func (w *watch) Prepare(c isolate.Command) (_ isolate.Command, err error) {
	c.Env = slices.Clone(c.Env)
	// Without a stack, a report has no function for its signature, and a bug in a
	// library's header has no line of the user's.
	c.Env = setOptions(c.Env, ubsanOptions, "print_stacktrace=1", check.Getenv(c.Env, ubsanOptions))
	if w.muted {
		c.Env = mute(c.Env)
	}
	w.halts = slices.Contains([]string{"1", "true", "yes"}, option(check.Getenv(c.Env, tsanOptions), "halt_on_error"))
	c.Env, w.logs, err = divertLogs(c, w.folder)
	return c, err
}

// mute switches off the checks that let a program finish and then replace its exit code.
func mute(env []string) []string {
	return addOption(addOption(slices.Clip(env), lsanOptions, "detect_leaks=0"), tsanOptions, "report_bugs=0")
}

func (w *watch) Read(e *check.Evidence) {
	r := reader{killed: w.shared && (e.Exit.Signal == syscall.SIGTERM || e.Exit.Signal == syscall.SIGKILL)}
	var err error
	if mayHaveReports(e.Output) {
		err = r.read(strings.NewReader(e.Output))
	}
	for _, logs := range w.logs {
		err = errors.Join(err, logs.deliver(r.read))
	}
	report := r.result()
	for i := range report.Findings {
		f := &report.Findings[i]
		if f.Advisory = true; f.Tool == tsan && w.halts {
			f.SetsExit = false
		}
	}
	switch {
	case err != nil:
		report.Unchecked = "a host sanitizer's log: " + err.Error()
	case !report.Absent && !e.Exit.OK() && len(w.logs) == 0 && clip.Mark.MatchString(e.Output):
		report.Unchecked = "a host sanitizer's reports may have been cut from the output; give it a log_path"
	}
	e.Add(report)
}

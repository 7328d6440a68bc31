package suites

import (
	"fmt"
	"slices"
	"strings"

	"github.com/cordon-ci/cordon/internal/clip"
	"github.com/cordon-ci/cordon/internal/result"
	"github.com/cordon-ci/cordon/isolate"
)

// maxMessage holds a long traceback. The log has the rest.
const maxMessage = 8 << 10

func outcome(status result.Status, format string, args ...any) Outcome {
	return Outcome{Status: status, Message: clip.String(strings.TrimSpace(fmt.Sprintf(format, args...)), maxMessage)}
}

// reconcile weighs a framework's record of a test against how the process
// ended. A nil record means that there is none; started is whether the test is
// known to have begun.
func reconcile(framework string, record *Outcome, started bool, exit isolate.Exit) (o Outcome) {
	defer func() { o.Finished = record != nil }()
	switch {
	case exit.Signal != 0 && record == nil:
		return byExit(exit)
	case exit.Signal != 0:
		return outcome(result.Crashed, "killed by %s after %s recorded it as %s\n%s", exit, framework, record.Status, record.Message)
	case record == nil && started && !exit.OK():
		return outcome(result.Failed, "the process ended with %s in the middle of the test", exit)
	case record == nil && started:
		return outcome(result.Error, "the process ended with %s before %s recorded a result", exit, framework)
	case record == nil:
		return outcome(result.Error, "%s has no record of running this test (%s)", framework, exit)
	case !exit.OK() && !record.Status.Red():
		return outcome(result.Failed, "%s, though %s recorded the test as %s: something failed outside it", exit, framework, record.Status)
	}
	return *record
}

// recordSet is a framework's word on each test that it ran, by name.
type recordSet map[string]*Outcome

// add keeps a failure, whatever a later test of the same name did.
func (r recordSet) add(name string, o Outcome) {
	if earlier := r[name]; earlier == nil || !earlier.Status.Red() {
		r[name] = &o
	}
}

func (r recordSet) anyRed() bool {
	for _, o := range r {
		if o.Status.Red() {
			return true
		}
	}
	return false
}

// unread is the outcome of each case of a process whose record is too large.
// Its exit can still fail them, but nothing can pass them.
func unread(l Launch, exit isolate.Exit, why error) []Outcome {
	o := outcome(result.Error, "%v", why)
	if !exit.OK() {
		o = byExit(exit)
		o.Message += ", and " + why.Error()
	}
	o.Message += "; make the test stop at its first failures, or print less"
	return slices.Repeat([]Outcome{o}, len(l.Cases))
}

// byExit judges a process that keeps no record.
func byExit(exit isolate.Exit) Outcome {
	switch {
	case exit.Signal != 0:
		return outcome(result.Crashed, "killed by %s", exit)
	case !exit.OK():
		return outcome(result.Failed, "%s", exit)
	}
	return Outcome{Status: result.Passed}
}

package framework

import (
	"fmt"
	"slices"
	"strings"

	"github.com/cordon-ci/cordon/internal/clip"
	"github.com/cordon-ci/cordon/internal/result"
	"github.com/cordon-ci/cordon/isolate"
)

// MaxMessage holds a long traceback. The log has the rest.
const MaxMessage = 8 << 10

// NewOutcome returns an outcome whose message is formatted, trimmed and bounded.
func NewOutcome(status result.Status, format string, args ...any) Outcome {
	return Outcome{Status: status, Message: clip.String(strings.TrimSpace(fmt.Sprintf(format, args...)), MaxMessage)}
}

// Reconcile weighs a framework's record of a test against how the process
// ended. A nil record means that there is none; started is whether the test is
// known to have begun.
func Reconcile(framework string, record *Outcome, started bool, exit isolate.Exit) (o Outcome) {
	defer func() { o.Finished = record != nil }()
	switch {
	case exit.Signal != 0 && record == nil:
		return ByExit(exit)
	case exit.Signal != 0:
		return NewOutcome(result.Crashed, "killed by %s after %s recorded it as %s\n%s", exit, framework, record.Status, record.Message)
	case record == nil && started && !exit.OK():
		return NewOutcome(result.Failed, "the process ended with %s in the middle of the test", exit)
	case record == nil && started:
		return NewOutcome(result.Error, "the process ended with %s before %s recorded a result", exit, framework)
	case record == nil:
		return NewOutcome(result.Error, "%s has no record of running this test (%s)", framework, exit)
	case !exit.OK() && !record.Status.Red():
		return NewOutcome(result.Failed, "%s, though %s recorded the test as %s: something failed outside it", exit, framework, record.Status)
	}
	return *record
}

// Records is a framework's word on each test that it ran, by name.
type Records map[string]*Outcome

// Add keeps a failure, whatever a later test of the same name did.
func (r Records) Add(name string, o Outcome) {
	if earlier := r[name]; earlier == nil || !earlier.Status.Red() {
		r[name] = &o
	}
}

// AnyRed reports whether any test failed.
func (r Records) AnyRed() bool {
	for _, o := range r {
		if o.Status.Red() {
			return true
		}
	}
	return false
}

// Unread is the outcome of each case of a process whose record is too large.
// Its exit can still fail them, but nothing can pass them.
func Unread(l Launch, exit isolate.Exit, why error) []Outcome {
	o := NewOutcome(result.Error, "%v", why)
	if !exit.OK() {
		o = ByExit(exit)
		o.Message += ", and " + why.Error()
	}
	o.Message += "; make the test stop at its first failures, or print less"
	return slices.Repeat([]Outcome{o}, len(l.Cases))
}

// ByExit judges a process that keeps no record.
func ByExit(exit isolate.Exit) Outcome {
	switch {
	case exit.Signal != 0:
		return NewOutcome(result.Crashed, "killed by %s", exit)
	case !exit.OK():
		return NewOutcome(result.Failed, "%s", exit)
	}
	return Outcome{Status: result.Passed}
}

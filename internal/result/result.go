// Package result is the vocabulary that the rest of cordon shares: tests,
// attempts, findings and whole runs. Its JSON form is what --json writes and
// what journals store, so a field may be added but never renamed or dropped.
package result

import (
	"slices"
	"strings"
	"time"
)

// Status is the verdict on a test, or on one attempt at it.
type Status string

// The statuses.
const (
	Passed  Status = "passed"
	Failed  Status = "failed"
	Crashed Status = "crashed"
	Timeout Status = "timeout"
	Flaky   Status = "flaky"
	Skipped Status = "skipped"
	XFailed Status = "xfailed"
	Error   Status = "error"  // could not be judged
	NotRun  Status = "notrun" // never started, or interrupted
)

// Statuses lists every status in the order that summaries use: worst first.
var Statuses = []Status{Failed, Crashed, Timeout, Error, Flaky, Passed, Skipped, XFailed, NotRun}

// Red reports whether the status fails a run.
func (s Status) Red() bool {
	return s == Failed || s == Crashed || s == Timeout || s == Error
}

// Ran reports whether the status shows that the test's own code was run.
func (s Status) Ran() bool {
	return s != Skipped && s != NotRun && s != Error
}

// Seconds is a duration as reports state it.
type Seconds float64

// SecondsOf converts d, to the millisecond.
func SecondsOf(d time.Duration) Seconds {
	return Seconds(float64(d.Milliseconds()) / 1000)
}

// Rounded takes off a sum the error that adding has left in it.
func (s Seconds) Rounded() Seconds { return SecondsOf(s.Duration().Round(time.Millisecond)) }

// Duration converts s back.
func (s Seconds) Duration() time.Duration {
	return time.Duration(float64(s) * float64(time.Second))
}

// Test is one entry of a run's plan.
type Test struct {
	ID      string            `json:"id"` // suite::name, then @VAR=value for each matrix value, then @tool
	Suite   string            `json:"suite"`
	Name    string            `json:"name"`           // the framework's own
	Kind    string            `json:"kind,omitempty"` // of its suite: gtest, pytest, ...
	Tool    string            `json:"tool,omitempty"` // the sanitizer tool that it runs under
	Matrix  map[string]string `json:"matrix,omitempty"`
	File    string            `json:"file,omitempty"`
	Line    int               `json:"line,omitempty"`
	Fixture bool              `json:"fixture,omitempty"` // it sets up or cleans up for other tests
	Repro   string            `json:"repro"`             // a shell line that runs just this test
	XFail   *KnownFailure     `json:"xfail,omitempty"`   // set if an override expects it to fail
}

// BaseID is the id without the tool.
func (t Test) BaseID() string {
	if t.Tool == "" {
		return t.ID
	}
	return strings.TrimSuffix(t.ID, "@"+t.Tool)
}

// Result is the verdict on a test, with the evidence for it.
type Result struct {
	Test
	Status   Status    `json:"status"`
	Duration Seconds   `json:"duration_s"`    // of the attempt that decided the verdict
	Message  string    `json:"message"`       // its first line can stand alone
	Log      string    `json:"log,omitempty"` // that attempt's output; empty if it printed nothing
	Findings []Finding `json:"findings"`      // excused ones too; a diagnosis adds its own

	// Diagnosis says what rerunning a fault or crash showed. Reports put it
	// at the top of the failure. It has no say in the status.
	Diagnosis string `json:"diagnosis,omitempty"`
	// Cause is one line that failures with the same cause share.
	Cause   string  `json:"cause,omitempty"`
	Guard   Guarded `json:"guard,omitempty"`    // if it ran, in a run with the guard
	PoolsOn bool    `json:"pools_on,omitempty"` // it passed only with memory pools on, inside which its tool sees no overrun
	// PassedOver is set if its tool found nothing in it to check, and so left it at one plain run.
	PassedOver bool      `json:"passed_over,omitempty"`
	Warnings   []string  `json:"warnings,omitempty"`
	Risks      []Risk    `json:"risks,omitempty"` // of those warnings that could hide a failure
	Repeats    *Repeats  `json:"repeats,omitempty"`
	Launched   *Launched `json:"launched,omitempty"` // if it ran, in a run that records kernels
	Checks     []Check   `json:"checks,omitempty"`   // by --sanitize
	Attempts   []Attempt `json:"attempts,omitempty"`
	Details              // of the attempt that decided the verdict
}

// HasChangingID reports whether the test's id may stand for another test, or for
// none, in the next process.
func (r Result) HasChangingID() bool {
	return slices.ContainsFunc(r.Attempts, func(a Attempt) bool { return a.Signs.Has(ChangingID) })
}

// Repeats is the failure rate of a test under --repeat or --until-fail.
type Repeats struct {
	Runs     int `json:"runs"`
	Failures int `json:"failures"`
	XFailed  int `json:"xfailed,omitempty"` // the runs that failed as expected, which are not among Failures
	// Duration is that of all the attempts of all the runs. A result keeps the attempts of only a few.
	Duration Seconds `json:"duration_s,omitempty"`
}

// TotalDuration returns the time that all of the test's attempts took.
func (r Result) TotalDuration() Seconds {
	if r.Repeats != nil && r.Repeats.Duration > 0 {
		return r.Repeats.Duration
	}
	var total Seconds
	for _, a := range r.Attempts {
		total += a.Duration
	}
	return max(total.Rounded(), r.Duration)
}

package verdict

import (
	"fmt"
	"slices"

	"github.com/cordon-ci/cordon/internal/result"
)

// evidence finds a finding or GPU fault that is surely this test's. No later
// attempt can take that back.
func (q *inquiry) evidence() (r result.Result, found bool) {
	for _, a := range q.attempts {
		if a.Void != "" || hitUnderMPS(a) {
			continue
		}
		if bugs := bugsIn(a); isInspection(a) && len(result.Open(bugs)) > 0 {
			return q.convict(a, bugs), true
		}
		if !isTry(a) || a.Shared() {
			continue
		}
		a = q.blameAdvisories(a)
		if message := q.evidenceIn(a); message != "" {
			return from(a, failureOf(a), message), true
		}
	}
	return result.Result{}, false
}

// evidenceIn says what a try in a process of its own shows against its test, or "".
func (q *inquiry) evidenceIn(a result.Attempt) string {
	open, message := result.Open(a.Findings), redMessage(a)
	isBug := func(f result.Finding) bool { return !a.Changes.Has(result.PoolsOff) || !mayComeOfNoPools(f) }
	switch {
	case slices.ContainsFunc(open, isBug):
		return lines(describe(open), message, a.Unchecked)
	case q.ExpectFault, excusedFatal(a) != nil, a.Screening != nil:
	case a.Fault != "" && message != "":
		return message
	case a.Fault != "" && (a.Fault != result.AssertFault || a.Status.Red()):
		return "a kernel faulted with " + a.Fault + ", which the test never checked for"
	case a.AloneOnGPU() && a.Status.Red() && len(a.Xids) > 0 && a.FaultXid() == 0:
		return lines(message, "a device assert fired (Xid 43, raised with the test alone on its GPU)")
	case a.AloneOnGPU() && a.FaultXid() != 0:
		fault := fmt.Sprintf("a kernel faulted (Xid %d, raised again with the test alone on its GPU)", a.FaultXid())
		return lines(message, fault+onlyIf(message == "", ", which the test never checked for"))
	}
	return ""
}

// Failures returns the tries that failed or had a trip. They are all that a run needs
// to keep of a test whose inquiry it leaves unfinished.
func Failures(attempts []result.Attempt) []result.Attempt {
	return slices.DeleteFunc(slices.Clone(attempts), func(a result.Attempt) bool {
		return !isTry(a) || a.Void != "" || !a.Red() && len(a.Trips()) == 0
	})
}

// failureOf returns the status of an attempt that evidence has failed.
func failureOf(a result.Attempt) result.Status {
	if a.Status == result.Crashed || a.Status == result.Timeout {
		return a.Status
	}
	return result.Failed
}

// redMessage returns what an attempt says of its own failure, if it failed.
func redMessage(a result.Attempt) string { return onlyIf(a.Status.Red(), a.Message) }

func describe(open []result.Finding) string {
	s := open[0].Tool + ": " + open[0].WithRanks()
	if len(open) > 1 {
		s += fmt.Sprintf(", and %d more", len(open)-1)
	}
	return s
}

func excusedFatal(a result.Attempt) *result.Finding {
	for i, f := range a.Findings {
		if f.Fatal && f.Excused() {
			return &a.Findings[i]
		}
	}
	return nil
}

// faulted reports whether the attempt shows a GPU fault that can only be its
// own test's.
func faulted(a result.Attempt) bool {
	if a.Shared() || a.Signs.Has(result.SharedFaults) || a.Void != "" {
		return false
	}
	return a.KilledContext() || a.AloneOnGPU() && a.FaultXid() != 0
}

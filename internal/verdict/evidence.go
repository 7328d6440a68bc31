package verdict

import (
	"fmt"
	"slices"

	"github.com/cordon-ci/cordon/internal/result"
)

// evidence finds a finding or GPU fault that is surely this test's. No later
// attempt can take that back.
func (h history) evidence() (r result.Result, found bool) {
	xids := 0
	for _, a := range slices.Concat(h.trials, h.poolChecks) {
		if a = blameAdvisories(a); a.Guard && len(result.Open(a.Findings)) == 0 {
			continue
		}
		if a.FaultXid() != 0 {
			xids++
		}
		if a.Batch || hitUnderMPS(a) {
			continue
		}
		status, message := failureOf(a), redMessage(a)
		switch open := result.Open(a.Findings); {
		case len(open) > 0 && (!mayNeedPools(a) || h.passedWithoutPools()):
			return from(a, status, lines(describe(open), message, a.Unchecked)), true
		case h.ExpectFault, excusedFatal(a) != nil:
		case a.Fault != "" && a.Status.Red():
			return from(a, status, message), true
		case a.Fault != "" && a.Fault != result.AssertFault:
			return from(a, status, "a kernel faulted with "+a.Fault+", which the test never checked for"), true
		case a.Solo && a.FaultXid() != 0 && xids > 1:
			fault := fmt.Sprintf("a kernel faulted (Xid %d, raised again with the test alone on its GPU)", a.FaultXid())
			if message == "" {
				fault += ", which the test never checked for"
			}
			return from(a, status, lines(message, fault)), true
		}
	}
	return result.Result{}, false
}

// failureOf returns the status of an attempt that evidence has failed.
func failureOf(a result.Attempt) result.Status {
	if a.Status == result.Crashed || a.Status == result.Timeout {
		return a.Status
	}
	return result.Failed
}

// redMessage returns what an attempt says of its own failure, if it failed.
func redMessage(a result.Attempt) string {
	if a.Status.Red() {
		return a.Message
	}
	return ""
}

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
	fatal := slices.ContainsFunc(a.Findings, func(f result.Finding) bool { return f.Fatal })
	return !a.Batch && !a.SharedFaults && a.Void == "" && (a.Fault != "" || fatal || a.Solo && a.FaultXid() != 0)
}

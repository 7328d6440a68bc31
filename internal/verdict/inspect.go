package verdict

import (
	"fmt"
	"slices"

	"github.com/cordon-ci/cordon/internal/result"
)

// A screen moves and fills a test's memory, so nothing that happens under it is evidence
// by itself. An inspection runs the test under a tool instead. What that finds is evidence.

// tripOf returns the worst sign of a bug in a screened attempt at one test.
func tripOf(a result.Attempt) (trip result.Trip, tripped bool) {
	trips := a.Trips()
	switch i := slices.IndexFunc(trips, func(t result.Trip) bool { return t.Kind != result.TripFailedLaunch }); {
	case a.Screening == nil, a.Void != "", a.Shared() && a.HasOwnTool(), hitUnderMPS(a):
		return result.Trip{}, false
	case a.Tripped(result.TripDamage):
		return trips[slices.IndexFunc(trips, func(t result.Trip) bool { return t.Kind == result.TripDamage })], true
	case i >= 0:
		return trips[i], true
	case a.Fault != "" && a.Fault != result.AssertFault:
		return result.Trip{Kind: result.TripFault, Text: "a GPU fault (" + a.Fault + ")"}, true
	case a.AloneOnGPU() && a.FaultXid() != 0:
		return result.Trip{Kind: result.TripFault, Text: fmt.Sprintf("a GPU fault (Xid %d)", a.FaultXid())}, true
	case len(trips) > 0:
		return trips[0], true
	}
	return result.Trip{}, false
}

// brokeMemory reports whether a screened attempt faulted, or wrote where it must not.
func brokeMemory(a result.Attempt) bool {
	trip, tripped := tripOf(a)
	return tripped && trip.Kind != result.TripFailedLaunch
}

// firstTrip returns the first try with the worst kind of trip. A misaligned access
// is not among them, since that is the screen's own doing.
func (q *inquiry) firstTrip() (a result.Attempt, trip result.Trip, found bool) {
	tries := q.allTries()
	for _, kind := range []result.TripKind{result.TripDamage, result.TripFault, result.TripFailedLaunch} {
		for _, a := range tries {
			if trip, _ := tripOf(a); trip.Kind == kind {
				return a, trip, true
			}
		}
	}
	return a, trip, false
}

// openTrip returns a fault or damage that no rule excuses.
func (q *inquiry) openTrip() (_ result.Trip, found bool) {
	a, trip, _ := q.firstTrip()
	return trip, brokeMemory(a) && !q.tripIsExcused(a)
}

func (q *inquiry) tripIsExcused(a result.Attempt) bool {
	return brokeMemory(a) && len(q.excusedBugs()) > 0
}

// saw says in a phrase what the screen saw.
func (p Policy) saw(trip result.Trip) string {
	screen := "a checker"
	if i := slices.IndexFunc(p.Changes, func(c Change) bool { return c.Screen != "" }); i >= 0 {
		screen = p.Changes[i].Screen
	}
	return screen + " saw " + trip.Text
}

// inspectTrip has a tool look for the bug behind a trip.
func (q *inquiry) inspectTrip() {
	a, trip, tripped := q.firstTrip()
	if !tripped {
		return
	}
	inspection := q.inspect(a, q.FaultTool)
	switch {
	case trip.Kind == result.TripFailedLaunch && q.FaultTool == "":
		q.remarks = append(q.remarks, "a kernel's launch failed; install compute-sanitizer to learn whether the test noticed")
	case trip.Kind == result.TripFailedLaunch, q.tripIsExcused(a):
	case trip.Kind == result.TripDamage, mayHaveMissed(inspection, a):
		// The screen itself names the kernel, by waiting for each.
		blocking := rerun{purpose: result.Inspect, without: shortcuts, tool: &result.Tool{Options: result.SetOf(result.Blocking)}}
		q.runUnhindered(blocking.after(a))
	}
}

// holdToTrip fails a test for a trip, unless that was shown to be the screen's doing. A
// screen can make a correct test fault, but not write to memory that is not its own.
func (q *inquiry) holdToTrip() {
	trip, open := q.openTrip()
	if !open || q.waiting() {
		return
	}
	blamed := slices.ContainsFunc(q.causes, func(p proof) bool { return p.Reveals || p.Bug != nil })
	if q.failure == nil && (!blamed || trip.Kind == result.TripDamage) {
		a, _, _ := q.firstTrip()
		q.stand(a)
	}
	q.certain = q.failure != nil
}

// inspectFailure has the tools look for a bug that a change has brought to light.
func (q *inquiry) inspectFailure(p proof) {
	if !p.Reveals || p.with.Screening == nil {
		return
	}
	// A test that fails under the first misses its pools, which are off under the second too.
	if !q.inspect(p.with, q.FaultTool).Status.Red() {
		q.inspect(p.with, q.UninitializedTool)
	}
}

// shortcuts are the changes that only save time, and would blur what a tool sees.
var shortcuts = []result.Change{result.Batch, result.FastStart, result.GuessedOneStream}

// underTool is the rerun that has a tool in place of the screen.
func (q *inquiry) underTool(purpose result.Purpose, tool result.Tool) rerun {
	screens := slices.DeleteFunc(slices.Clone(q.changes), func(c Change) bool { return c.Screen == "" })
	return rerun{purpose: purpose, tool: &tool, without: append(takeAway(screens...).without, shortcuts...)}
}

// inspect runs a screened test under a tool, unless it has been, or there is no such tool.
func (q *inquiry) inspect(screened result.Attempt, tool string) result.Attempt {
	if tool == "" {
		return result.Attempt{Unchecked: "there is no tool"}
	}
	for i, a := range slices.Backward(q.attempts) {
		if q.taken[i] && a.ToolName == tool {
			return a
		}
	}
	return q.runUnhindered(q.underTool(result.Inspect, result.Tool{ToolName: tool}).after(screened))
}

// runUnhindered runs the test, and again by itself if its neighbours may have ended it early.
func (q *inquiry) runUnhindered(c result.Conditions) result.Attempt {
	a := q.run(c)
	if a.Status.Red() && !brokeMemory(a) && sharedGPU.suspicion(a) == Likely {
		return q.run(rerun{purpose: c.Purpose, without: []result.Change{result.SharedGPU}}.after(a))
	}
	return a
}

// mayHaveMissed reports whether the test may have ended, under the tool, before
// it came to what tripped the screen. To find nothing then proves nothing.
func mayHaveMissed(inspection, screened result.Attempt) bool {
	skipped := inspection.Status == result.Skipped && screened.Status != result.Skipped
	return inspection.Unchecked != "" || inspection.Status.Red() || skipped
}

// isInspection reports whether the attempt ran under a tool that cordon chose, to judge its test.
func isInspection(a result.Attempt) bool { return !a.HasOwnTool() && a.Purpose != result.Diagnose }

// bugsIn returns those of an inspection's findings that a screen may have felt. Tests
// and libraries make failing API calls on purpose, and the user did not ask to hear of
// those. But a test that fails at a refused copy has overrun an array, which its pool hid.
func bugsIn(inspection result.Attempt) []result.Finding {
	return slices.DeleteFunc(slices.Clone(inspection.Findings), func(f result.Finding) bool {
		return f.IsRefusedCall() && (!inspection.Status.Red() || !isRefusedCopy(f))
	})
}

// excusedBugs returns what rules or the baseline kept from failing the test.
func (q *inquiry) excusedBugs() (excused []result.Finding) {
	for _, a := range q.where(isInspection) {
		for _, f := range bugsIn(a) {
			if f.Excused() && !f.Advisory && !hasBug(excused, f) {
				excused = append(excused, f)
			}
		}
	}
	return excused
}

// convict fails the screened attempt that an inspection was made for, for what that found.
func (q *inquiry) convict(inspection result.Attempt, bugs []result.Finding) result.Result {
	a, trip, tripped := q.firstTrip()
	if i := slices.IndexFunc(q.attempts, func(a result.Attempt) bool { return a.Screening != nil && a.Status.Red() }); !tripped && i >= 0 {
		a = q.attempts[i]
	}
	var remark string
	switch blocking := inspection.Options.Has(result.Blocking); {
	case blocking && q.FaultTool == "":
		remark = "the line is not known: that needs a working compute-sanitizer"
	case blocking:
		remark = "the line is not known, since " + q.FaultTool + " did not see this"
	case tripped:
		remark = q.saw(trip)
	case isRefusedCopy(result.Open(bugs)[0]):
		remark = "it passes only with memory pools on, which hide a copy past the end of an array"
	default:
		remark = "it fails when unwritten memory is filled with 0xFF"
	}
	r := from(a, failureOf(a), lines(describe(result.Open(bugs)), remark, redMessage(a)))
	r.Findings = bugs
	return r
}

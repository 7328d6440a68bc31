package verdict

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/cordon-ci/cordon/internal/result"
)

// The guard screens, and a tool judges. Nothing that happens under the guard is
// evidence by itself, because the guard moves and fills the test's memory.

// tripOf returns the worst sign of a bug in a guarded attempt at one test.
func tripOf(a result.Attempt) (trip result.Trip, tripped bool) {
	trips := a.Trips()
	switch i := slices.IndexFunc(trips, func(t result.Trip) bool { return t.Kind != result.TripFailedLaunch }); {
	case !a.Guard || a.Batch || hitUnderMPS(a):
		return result.Trip{}, false
	case i >= 0:
		return trips[i], true
	case a.Fault != "" && a.Fault != result.AssertFault:
		return result.Trip{Kind: result.TripFault, Text: "a GPU fault (" + a.Fault + ")"}, true
	case a.Solo && a.FaultXid() != 0:
		return result.Trip{Kind: result.TripFault, Text: fmt.Sprintf("a GPU fault (Xid %d)", a.FaultXid())}, true
	case len(trips) > 0:
		return trips[0], true
	}
	return result.Trip{}, false
}

// brokeMemory reports whether a guarded attempt faulted, or damaged padding.
func brokeMemory(a result.Attempt) bool {
	trip, tripped := tripOf(a)
	return tripped && trip.Kind != result.TripFailedLaunch
}

// firstTrip returns the first attempt that broke memory, or else the first in
// which a launch failed.
func (h history) firstTrip() (a result.Attempt, found bool) {
	guarded := append(slices.Clip(h.trials), h.recurrences...)
	i := slices.IndexFunc(guarded, brokeMemory)
	if i < 0 {
		i = slices.IndexFunc(guarded, func(a result.Attempt) bool { _, tripped := tripOf(a); return tripped })
	}
	if i < 0 {
		return result.Attempt{}, false
	}
	return guarded[i], true
}

// judgeTrip has a trip judged. It returns false if there is none, or if nothing
// holds the test to blame for it: then a plain run has the last word.
func (h history) judgeTrip() (r result.Result, next *result.Conditions, decided bool) {
	a, found := h.firstTrip()
	if !found {
		return r, nil, false
	}
	trip, _ := tripOf(a)
	saw := "the guard saw " + trip.Text
	unjudged := inDoubt(a, saw)

	judgement, next := h.judgement(h.FaultTool, a)
	bugs := bugsIn(judgement)
	switch {
	case next != nil:
		return unjudged, next, true
	case len(result.Open(bugs)) > 0:
		return convict(a, bugs, saw), nil, true
	case len(h.excusedBugs()) > 0, trip.Kind == result.TripFailedLaunch:
		return r, nil, false
	}

	// The tool found nothing, or could not look. Without it, the guard itself
	// names the kernel, by waiting for each.
	blind := h.FaultTool == "" || mayHaveMissed(judgement, a)
	i := slices.IndexFunc(h.recurrences, func(again result.Attempt) bool {
		return again.Blocking == blind && !again.Start.Equal(a.Start) && !spoiltByNeighbours(again)
	})
	if i < 0 {
		solo := a.Solo || slices.ContainsFunc(h.recurrences, spoiltByNeighbours)
		return unjudged, &result.Conditions{Purpose: result.Recur, Guard: true, Blocking: blind, Solo: solo, GPUNumbers: a.GPUNumbers}, true
	}
	switch again := h.recurrences[i]; {
	case len(result.Open(again.Findings)) > 0 && h.FaultTool != "" && judgement.Unchecked == "":
		return convict(a, again.Findings, "the line is not known, since the test did not pass under "+h.FaultTool), nil, true
	case len(result.Open(again.Findings)) > 0:
		return convict(a, again.Findings, "the line is not known: that needs a working compute-sanitizer"), nil, true
	case !brokeMemory(again), passedGuarded(h.trials[len(h.trials)-1]):
		rare := saw + ", but not when the test was run again: look for a race, or for data that differs between runs"
		return from(a, failureOf(a), lines(rare, redMessage(a))), nil, true
	}
	return r, nil, false
}

// passedGuarded reports whether an attempt came to a good end under the guard.
func passedGuarded(a result.Attempt) bool { return a.Guard && !a.Status.Red() && !brokeMemory(a) }

// mayHaveMissed reports whether the test may have ended, under the tool, before
// it came to what tripped the guard. To find nothing then proves nothing.
func mayHaveMissed(judgement, guarded result.Attempt) bool {
	return judgement.Unchecked != "" || judgement.Status.Red() || judgement.Status == result.Skipped && guarded.Status != result.Skipped
}

// spoiltByNeighbours reports whether other tests on its GPU may have ended an
// attempt before it could trip.
func spoiltByNeighbours(a result.Attempt) bool {
	return !a.Solo && !brokeMemory(a) && (hitUnderMPS(a) || a.Status.Red() && a.OutOfMemory && a.Crowded)
}

// skippedHindered reports whether a test may have skipped itself because of
// what the guard denied it.
func skippedHindered(a result.Attempt) bool {
	return a.Status == result.Skipped && a.GuardRecord != nil && a.GuardRecord.Hindered
}

// judgement returns the last attempt under a tool, or asks for the next. Both
// are zero if there is no such tool.
func (h history) judgement(tool string, guarded result.Attempt) (last result.Attempt, next *result.Conditions) {
	if tool == "" {
		return last, nil
	}
	next = &result.Conditions{Purpose: result.Judge, Tool: tool, GPUNumbers: guarded.GPUNumbers}
	for _, a := range h.judgements {
		if a.Tool == tool {
			last = a
		}
	}
	if last.Tool == "" {
		return last, next
	}
	next.AllReports, next.Solo = last.AllReports, last.Solo
	switch {
	case len(result.Open(bugsIn(last))) > 0:
	case h.seeMore(last, next) != "":
		return last, next
	case last.OutOfMemory && last.Crowded:
		next.Solo = true
		return last, next
	}
	return last, nil
}

// bugsIn returns those of a judgement's findings that the guard may have felt.
// Tests and libraries make failing API calls on purpose, and the user did not
// ask to hear of those.
func bugsIn(judgement result.Attempt) []result.Finding {
	return slices.DeleteFunc(slices.Clone(judgement.Findings), result.Finding.IsRefusedCall)
}

// excusedBugs returns what rules or the baseline kept from failing the test.
func (h history) excusedBugs() (excused []result.Finding) {
	for _, a := range slices.Concat(h.judgements, h.recurrences) {
		for _, f := range bugsIn(a) {
			if f.Excused() && !slices.ContainsFunc(excused, func(g result.Finding) bool { return g.Key() == f.Key() }) {
				excused = append(excused, f)
			}
		}
	}
	return excused
}

// convict fails a guarded attempt for what was then found.
func convict(guarded result.Attempt, findings []result.Finding, remark string) result.Result {
	r := from(guarded, failureOf(guarded), lines(describe(result.Open(findings)), remark, redMessage(guarded)))
	r.Findings = findings
	return r
}

// accountForGuard explains why a test failed or tripped under the guard, and
// passed without it.
func accountForGuard(h history, a result.Attempt) explanation {
	if a, tripped := h.firstTrip(); tripped && brokeMemory(a) {
		if excused := h.excusedBugs(); len(excused) > 0 {
			return excusedBy("the guard catches it", excused[0])
		}
		trip, _ := tripOf(a)
		return leftAlone("the guard saw " + trip.Text + ", but no bug was found")
	}
	switch {
	case a.GuardRecord != nil && a.GuardRecord.Hindered:
		return leftAlone("it shares GPU memory between processes or needs all of it, which does not work under the guard")
	case len(h.recurrences) == 0:
		return explanation{undecided: true, next: &result.Conditions{Purpose: result.Recur, Guard: true, GPUNumbers: a.GPUNumbers}}
	case !h.recurrences[0].Status.Red():
		return explanation{flaky: "once, and passed when run again"}
	}
	// It may have read what the guard put beside or in its memory.
	for _, tool := range []string{h.FaultTool, h.UninitializedTool} {
		judgement, next := h.judgement(tool, a)
		switch bugs := bugsIn(judgement); {
		case next != nil:
			return explanation{undecided: true, next: next}
		case len(result.Open(bugs)) > 0:
			return explanation{failure: new(convict(a, bugs, "it fails under the guard, which fills unwritten memory with 0xFF"))}
		case slices.ContainsFunc(bugs, result.Finding.Excused):
			return excusedBy("it fails under the guard", h.excusedBugs()[0])
		case judgement.Status.Red() && len(refusedCopies(judgement)) > 0:
			return explanation{failure: new(convict(a, refusedCopies(judgement), "it passes only with memory pools on, which hide a copy past the end of an array"))}
		case judgement.Status.Red():
			// Memory pools are off there too, and so they are what it misses.
			return leftAlone("it fails under the guard and under " + tool + ", which both switch memory pools off")
		}
	}
	return leftAlone("it fails under the guard, but no bug was found")
}

func excusedBy(what string, bug result.Finding) explanation {
	return explanation{unguarded: result.GuardExcused, warning: fmt.Sprintf("%s because of %s, which is suppressed or known; it passed without the guard", what, bug)}
}

func leftAlone(why string) explanation {
	return explanation{unguarded: result.GuardLeftAlone, warning: why + "; it passed without the guard"}
}

// markGuarded says in a result whether the guard checked its test.
func (h history) markGuarded(r *result.Result) {
	if !r.Status.Ran() || r.Guard != "" {
		return
	}
	r.Guard = h.Guard
	for _, a := range h.trials {
		switch {
		case !a.Guard:
		case a.GuardRecord == nil || !a.GuardRecord.Loaded:
			r.Guard = result.GuardNotLoaded
		case a.Status.Red() && !r.Status.Red(), skippedHindered(a) && !brokeMemory(a): // it saw only a part of the test
			r.Guard = result.GuardOff
		default:
			r.Guard = result.GuardOn
		}
	}
	if slices.ContainsFunc(h.recurrences, func(a result.Attempt) bool { return !a.Status.Red() }) {
		r.Guard = result.GuardOn
	}
	if a, tripped := h.firstTrip(); tripped && !brokeMemory(a) && h.FaultTool == "" && !r.Status.Red() {
		r.Warnings = append(r.Warnings, "a kernel's launch failed; install compute-sanitizer to learn whether the test noticed")
	}
}

// guardCoverage adds up what the guard checked, or returns nil if it had no part in the run.
func guardCoverage(tests []result.Result) *result.GuardCoverage {
	c := &result.GuardCoverage{Tests: map[result.Guarded]int{}, Unguarded: map[string]int{}}
	for _, r := range tests {
		if r.Guard != "" {
			c.Tests[r.Guard]++
		}
		var last *result.GuardRecord
		for _, a := range r.Attempts {
			if a.Counts() {
				last = cmp.Or(a.GuardRecord, last)
			}
		}
		if last == nil || r.Guard != result.GuardOn && r.Status.Ran() {
			continue
		}
		c.Allocations += last.Allocations
		for reason, n := range last.Unguarded {
			c.Unguarded[reason] += n
		}
	}
	if len(c.Tests) == 0 {
		return nil
	}
	return c
}

package worker

import (
	"cmp"
	"errors"
	"runtime"
	"slices"
	"strconv"

	"github.com/cordon-ci/cordon/internal/fault"
	"github.com/cordon-ci/cordon/internal/result"
	"github.com/cordon-ci/cordon/isolate"
	"github.com/cordon-ci/cordon/suites"
)

// goesOn reports whether the job's process carries on after an ordinary failure.
func (j Job) goesOn() bool {
	return j.FollowsOthers() || suites.TraitsOf(j.Tests[0].Kind).OutlastsFailures
}

// threadShare returns the variable that gives a batch's pools of threads their
// share of the cores. OpenMP reads it, and so do OpenBLAS, MKL and PyTorch unless
// they have a variable of their own. A batch that confirms goes without, so that any
// spare can run it.
func (x *Executor) threadShare(j Job) []string {
	t := j.Tests[0]
	atOnce := t.AtOnce(x.Jobs)
	if !j.Changes.Has(result.Batch) || j.Purpose == result.Confirm || atOnce <= 1 || t.Case.Needs != nil && t.Case.Needs.Processors > 1 {
		return nil
	}
	const fewest = 2 // with one thread, a race could not fail its test
	return []string{"OMP_NUM_THREADS=" + strconv.Itoa(max(fewest, runtime.GOMAXPROCS(0)/atOnce))}
}

func isRed(o suites.Outcome) bool { return o.Status.Red() }

// isFailure reports whether a test came to its end, and failed.
func isFailure(o suites.Outcome) bool { return o.Finished && isRed(o) }

// mayHaveFaulted reports whether a test left its process in no state to go on, or says so.
func (seen *observation) mayHaveFaulted(o suites.Outcome) bool {
	return o.Fault != 0 || isFailure(o) && seen.suggestsFault(o.Message)
}

// suggestsFault reports whether the text tells of a GPU fault that no measurement rules out.
func (seen *observation) suggestsFault(text string) bool {
	return !seen.KnownFaultless() && fault.PrintedIn(text) != ""
}

// separate tells apart the tests of a shared process. It finds that the process
// was orderly, or else looks for its suspect.
func (seen *observation) separate(j Job, p *process) {
	if len(p.ranks) == 0 {
		return
	}
	lead, _ := p.lead(j)
	recorded := seen.outcomes
	if p.cause != nil || !lead.Exit.OK() || p.launcher != nil {
		recorded = p.recorded()
	}
	faulty := slices.IndexFunc(recorded, seen.mayHaveFaulted)
	failure := slices.IndexFunc(recorded, isFailure)
	last, badEnd := p.lastTest(), p.badEnd(lead, recorded)
	seen.endFailure = recordedEndFailure(recorded)
	switch {
	// After a failure the ranks may be out of step, so that no later trouble counts.
	case failure >= 0 && len(p.ranks) > 1 && (faulty < 0 || failure < faulty) && (last < 0 || failure <= last):
		seen.suspect, seen.outcomes[failure] = failure, recorded[failure]
	case faulty >= 0 && (!p.failed || faulty <= p.current):
		seen.suspect, seen.outcomes[faulty] = faulty, recorded[faulty]
	case p.failed:
		if seen.suspect = p.current; isFailure(recorded[p.current]) {
			seen.outcomes[p.current] = recorded[p.current]
		}
	case badEnd != "" && seen.Fault == "":
		seen.outcomes, seen.orderly, seen.endFailure = recorded, true, cmp.Or(seen.endFailure, badEnd)
	case last >= 0 && !seen.outcomes[last].Finished:
		seen.suspect = last
	case seen.Fault == "" && seen.endedInOrder(j, p, recorded):
		seen.outcomes, seen.orderly = recorded, true
	case failure >= 0 && j.goesOn():
		seen.suspect, seen.outcomes[failure] = failure, recorded[failure]
	}
	// Of the tests before a suspect, only failures are known for sure.
	for i := range max(seen.suspect, 0) {
		switch {
		case isFailure(recorded[i]):
			seen.outcomes[i] = recorded[i]
		case slices.Contains(p.outlasted, i):
			seen.outcomes[i] = suites.Outcome{Status: result.Failed, Message: "it failed, and its process ended before recording why"}
		default:
			seen.outcomes[i] = suites.Outcome{Status: result.NotRun}
		}
	}
	for i, o := range recorded {
		if o.Status == result.Flaky {
			details := *cmp.Or(o.Details, &result.Details{})
			details.Rerun, seen.outcomes[i].Details = o.Message, &details
		}
	}
}

// lastTest returns the test that a shared process had come to when it ended, or -1
// if there is no telling. Ranks need not be in the same test: it is that of the rank
// which failed or, at a timeout, of the one that held up the others.
func (p *process) lastTest() int {
	switch lead := p.byBlame()[0]; {
	case p.launcher == nil || p.failed:
		return p.current
	case lead.failed():
		return p.reached[lead.number]
	case errors.Is(p.cause, errTimeout):
		return slices.Min(p.reached)
	}
	return -1
}

// endedInOrder reports whether the process recorded every test, and then ended
// with no sign of anything but the failures in that record.
func (seen *observation) endedInOrder(j Job, p *process, recorded []suites.Outcome) bool {
	lead, _ := p.lead(j)
	if p.cause != nil || slices.ContainsFunc(recorded, isUnfinished) {
		return false
	}
	if !slices.ContainsFunc(recorded, isRed) {
		return lead.Exit.OK() && !slices.ContainsFunc(p.ranks, func(r *rank) bool { return r.stopped })
	}
	var expected isolate.Exit
	if !suites.TraitsOf(j.Tests[0].Kind).OutlastsFailures {
		expected.Code = 1
	}
	return j.goesOn() && lead.Exit == expected && !seen.suggestsFault(lead.Output)
}

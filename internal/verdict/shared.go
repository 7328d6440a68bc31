package verdict

import (
	"slices"

	"github.com/cordon-ci/cordon/internal/result"
)

// Process is how a process ended that several tests shared, as a batch or a file.
type Process struct {
	result.Conditions
	Tests    []string         // their ids, in order
	Attempts []result.Attempt // one for each; all have the process's findings
	// Suspect is the index of the test that it went wrong at; -1 if there is none or no
	// telling. A test before that is red only by its own failure.
	Suspect int
	// Orderly is set if each status is its test's own. It is NotRun for those that
	// were left for another process.
	Orderly bool
	// EndFailure says what failed as the process ended, such as a module's teardown.
	EndFailure string
	// Partial is set if it has just a part of a file or batch. A check at its end may
	// then fail for want of the rest.
	Partial bool
}

// Review is what follows from a shared process. It names tests by their place there.
type Review struct {
	Counted []Share // these tests go on to their verdicts
	Kept    []Share // these failures stand, though their tests are among those to run again

	Again   [][]int           // each group is to have a process
	Next    result.Conditions // under these conditions
	Dropped bool              // the process was of no use, for something that went wrong in it

	Incidents    []PossibleIncident // what it showed, in case no test shows that alone
	Unattributed []result.Finding   // what rules excused in it
}

// Share is one test's part in a shared process.
type Share struct {
	Test    int
	Attempt result.Attempt
}

// whole returns the attempt that best tells how the process went.
func (p Process) whole() result.Attempt { return p.Attempts[max(p.Suspect, 0)] }

// ReviewFirst gives the tests of a shared process their first attempts, if nothing went wrong
// but ordinary failures. Anything else belongs to the process, whose tests are then run
// again, in parts that close in on the cause.
func (policy Policy) ReviewFirst(p Process) Review {
	a, all := p.whole(), indices(0, len(p.Tests))
	r := Review{Next: p.Conditions, Incidents: policy.incidentsIn(p)}
	again, unseen := Policy{}.seeMore(p.ending())
	same := result.Attempt{Conditions: p.Conditions}

	switch {
	case a.Void != "":
		r.Again, r.Dropped = [][]int{all}, true
		return r
	case a.Status == result.NotRun: // the run is ending, so nothing runs again, but the failures are kept
	case a.Tripped(result.TripMisaligned):
		a.Void = policy.saw(a.Trips()[0]) + ", which its own alignment caused"
		r.Kept, r.Again, r.Next = []Share{{0, a}}, [][]int{all}, policy.realigned(a).after(same)
	case p.Suspect >= 0 && !p.Orderly:
		r.Again, r.Dropped = [][]int{all[:p.Suspect], all[p.Suspect+1:]}, true
		if hasTrouble(a) || a.FaultXid() != 0 {
			r.Again = slices.Insert(r.Again, 0, []int{p.Suspect})
		} else {
			r.Counted = []Share{p.share(p.Suspect)}
		}
	case unseen != "" && !hasTrouble(a):
		r.Again, r.Next = [][]int{all}, again.after(same)
		if exitIsExcused(p.ending()) {
			r.Incidents, r.Unattributed = nil, slices.DeleteFunc(slices.Clone(a.Findings), func(f result.Finding) bool { return !f.SetsExit })
		}
	case hasUnexplainedXid(a) && !a.AloneOnGPU():
		r.Again, r.Next = [][]int{all}, rerun{purpose: result.First, without: []result.Change{result.SharedGPU}}.after(same)
	case !p.isSound():
		r.Again, r.Dropped = [][]int{all[:len(all)/2], all[len(all)/2:]}, true
	default:
		return p.accept(r)
	}
	r.Kept = append(r.Kept, p.failures(r.Counted)...)
	return r
}

// realigned is the rerun without the change that is the likely cause of a misaligned access.
func (policy Policy) realigned(a result.Attempt) rerun {
	a.Status = result.Failed
	r := takeAway(slices.DeleteFunc(slices.Clone(policy.Changes), func(c Change) bool { return c.suspicion(a) != Likely })...)
	r.purpose = result.First
	return r
}

// Spoils reports whether a test that ran by itself would have spoilt a process for others.
func Spoils(a result.Attempt) bool {
	return a.Status == result.Crashed || a.Status == result.Timeout || hasTrouble(a) || faulted(a)
}

// ending returns the process's end as the attempt of a test that was alone in it.
func (p Process) ending() result.Attempt {
	a := p.whole()
	if p.EndFailure != "" {
		a.Status, a.Message = result.Failed, p.EndFailure
	} else if p.Orderly {
		a.Status = result.Passed
	}
	return a
}

// hasTrouble reports whether a checker or the driver saw something wrong in the attempt's process.
func hasTrouble(a result.Attempt) bool {
	found := slices.ContainsFunc(a.Findings, func(f result.Finding) bool { return f.Fatal || !f.Excused() })
	return found || len(a.Trips()) > 0 || a.Fault != ""
}

// isSound reports whether nothing went wrong in the process but ordinary failures.
func (p Process) isSound() bool {
	a := p.whole()
	if hasTrouble(a) || a.FaultXid() != 0 || a.Unchecked != "" || p.EndFailure != "" {
		return false
	}
	failed := slices.ContainsFunc(p.Attempts, func(a result.Attempt) bool { return a.Status.Red() || a.Fault != "" })
	return !failed || p.Orderly && len(a.Xids) == 0 // after a device assert, every test fails
}

// accept takes each test at its own word.
func (p Process) accept(r Review) Review {
	r.Unattributed = p.whole().Findings
	var left []int
	for i, a := range p.Attempts {
		if a.Status == result.NotRun {
			left = append(left, i)
		} else {
			r.Counted = append(r.Counted, p.share(i))
		}
	}
	r.Again = [][]int{left}
	return r
}

// failures returns what must not be lost with a process whose tests run again: each failure
// that can't be the doing of a dead context, and each that the framework ran again itself.
func (p Process) failures(counted []Share) (kept []Share) {
	whole := p.whole()
	dead := whole.KilledContext() || len(whole.Xids) > 0
	for i, a := range p.Attempts {
		own := (p.Orderly || i <= p.Suspect) && !dead
		if whole.Fault != "" { // it is known which test was the first to find the context dead
			own = i < p.Suspect
		}
		switch s := p.share(i); {
		case len(counted) > 0 && counted[0].Test == i:
		case a.Rerun != "":
			s.Attempt.Status, s.Attempt.Message = result.Flaky, a.Rerun
			kept = append(kept, s)
		case a.Status.Red() && own:
			kept = append(kept, s)
		}
	}
	return kept
}

// share returns a test's attempt, less what belongs to the process.
func (p Process) share(i int) Share {
	a := p.Attempts[i]
	a.Signs, a.EndFailure = a.Signs.With(result.SharedProcess), headline(p.EndFailure)
	if !a.HasOwnTool() {
		return Share{i, a} // the tool was there for this test's sake
	}
	if a.Findings = nil; i != p.Suspect {
		a.Fault, a.PrintedFault, a.Xids = "", "", nil
	}
	if a.Status.Red() && a.Purpose == result.First && a.Changes.Has(result.Batch) {
		a.Only = p.Tests[:i:i]
	}
	if s := a.Screening; s != nil && i > 0 {
		a.Screening = new(*s)
		a.Screening.Allocations, a.Screening.Unguarded = 0, nil
	}
	return Share{i, a}
}

// ReviewRerun gives some tests their attempts, from a process in which the others ran
// only for what they do to these.
func (policy Policy) ReviewRerun(p Process, own []int) Review {
	a := p.whole()
	r := Review{Next: p.Conditions}
	if p.HasOwnTool() {
		r.Incidents = policy.incidentsIn(p)
	}
	switch {
	case p.Orderly, isVoid(a), len(p.Tests) == 1, p.Suspect < 0 && len(own) == 1:
		for _, i := range own {
			r.Counted = append(r.Counted, p.share(i))
		}
	case p.Suspect < 0:
		r.Again = [][]int{own[:len(own)/2], own[len(own)/2:]}
	default:
		if slices.Contains(own, p.Suspect) {
			r.Counted = []Share{p.share(p.Suspect)}
		}
		r.Again = [][]int{slices.DeleteFunc(slices.Clone(own), func(i int) bool { return i == p.Suspect })}
		r.Kept = slices.DeleteFunc(p.failures(r.Counted), func(s Share) bool { return !slices.Contains(own, s.Test) })
	}
	return r
}

func indices(from, to int) (all []int) {
	for i := from; i < to; i++ {
		all = append(all, i)
	}
	return all
}

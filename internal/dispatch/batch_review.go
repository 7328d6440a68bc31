package dispatch

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/cordon-ci/cordon/internal/journal"
	"github.com/cordon-ci/cordon/internal/result"
	"github.com/cordon-ci/cordon/internal/verdict"
)

// batchOutcome is what follows from a process that tests shared.
type batchOutcome struct {
	evidence []journal.Event // what the process showed, in case no test shows it alone
	shares   []share         // the attempts that count for their tests
	failures []share         // those of a batch that ran to its end, for an inquiry
	again    []*job          // for the other tests
	// unsettled holds failures among those others. They are kept, so that a test
	// that then passes is flaky.
	unsettled []share
}

// share is one test's part in a batch.
type share struct {
	instance *instance
	attempt  result.Attempt
}

func (s share) event() journal.Event { return journal.Event{ID: s.instance.ID, Attempt: &s.attempt} }

// review gives a shared process's tests their attempts, if nothing went wrong but
// ordinary failures. Otherwise it has them run again, in parts that close in on
// the cause.
func (b *batcher) review(j *job, e JobEnded) (o batchOutcome) {
	switch {
	case j.Purpose == result.Probe:
		return reviewProbe(j, e)
	case j.Alike:
		return reviewAlike(j, e)
	case j.isRerun():
		return reviewRerun(j, e)
	}
	a, c, all := e.Attempts[max(e.Suspect, 0)], j.Conditions, j.instances
	failure := slices.IndexFunc(e.Attempts, func(a result.Attempt) bool { return a.Status.Red() || a.Fault != "" })
	broken := failure >= 0 && !e.Orderly
	o.evidence = evidenceOf(j, a, e.Suspect < 0 && !e.Orderly, b.options.FailFlaky)
	switch key := keyOf(all[0].Test); {
	case a.Void != "":
		b.lossesLeft[key]--
		o.again = b.jobsFor(all, c, j.dropped)
		return o
	case a.Status == result.NotRun: // the run is ending
		return o
	case e.Suspect < 0 && !found(a) && verdict.ExitIsExcused(a):
		verdict.Mute(&c)
		muted := slices.DeleteFunc(slices.Clone(a.Findings), func(f result.Finding) bool { return !f.SetsExit })
		o.evidence, o.again = []journal.Event{{Unattributed: muted}}, b.jobsFor(all, c, j.dropped)
	case broken && e.Suspect >= 0:
		b.lossesLeft[key]--
		all[e.Suspect].leftOut, c.Solo = true, false
		o.shares = []share{{all[e.Suspect], failureAt(j, e, e.Suspect)}}
		o.again = slices.Concat(b.jobsFor(all[:e.Suspect], c, j.dropped+1), b.jobsFor(all[e.Suspect+1:], c, j.dropped))
	case !broken && !found(a) && a.Overflow && !c.AllReports:
		c.AllReports = true
		o.again = b.jobsFor(all, c, j.dropped)
	case !broken && a.FaultXid() != 0 && j.crowded:
		c.Solo = true
		o.again = b.jobsFor(all, c, j.dropped)
	case broken || found(a) || a.FaultXid() != 0 || a.Unchecked != "" || failure >= 0 && len(a.Xids) > 0:
		b.lossesLeft[key]--
		c.Solo = a.FaultXid() != 0
		o.again = slices.Concat(b.jobsFor(all[:len(all)/2], c, j.dropped), b.jobsFor(all[len(all)/2:], c, j.dropped))
	default:
		b.accept(j, e, &o)
		return o
	}
	o.unsettled = unsettledFailures(j, e, failure)
	return o
}

// unsettledFailures returns what is worth keeping of a dropped process: its first
// failure, since a later one may be that one's doing, and the failures that the
// framework itself ran again.
func unsettledFailures(j *job, e JobEnded, first int) (kept []share) {
	for i, in := range j.instances {
		switch rerun := e.Attempts[i].Rerun; {
		case len(in.attempts) > 0 || i == e.Suspect:
		case rerun != "":
			a := failureAt(j, e, i)
			a.Status, a.Message, a.File, a.After = result.Failed, rerun, false, nil // its pass is dropped with the process
			kept = append(kept, share{in, a})
		case i == first && (e.Orderly || i < e.Suspect):
			kept = append(kept, share{in, failureAt(j, e, i)})
		}
	}
	return kept
}

// accept takes each test of a process at its own word.
func (b *batcher) accept(j *job, e JobEnded, o *batchOutcome) {
	if excused := e.Attempts[0].Findings; len(excused) > 0 {
		o.evidence = append(o.evidence, journal.Event{Unattributed: excused})
	}
	var left []*instance
	ids := j.testIDs()
	for i, a := range e.Attempts {
		if a.Findings = nil; i > 0 && a.GuardRecord != nil {
			a.GuardRecord = &result.GuardRecord{Loaded: a.GuardRecord.Loaded, Hindered: a.GuardRecord.Hindered} // the counts are of the process
		}
		switch in := j.instances[i]; {
		case a.Status == result.NotRun:
			left = append(left, in)
		case a.Status.Red() && !j.File:
			a.After = ids[:i:i]
			o.failures = append(o.failures, share{in, a})
		default:
			o.shares = append(o.shares, share{in, a})
		}
	}
	// If there is more left than was done, another slot may have time for half.
	half := 0
	if len(left) > len(j.instances)/2 && left[0].AtOnce(b.options.Slots) > 1 {
		half = len(left) / 2
	}
	o.again = slices.Concat(b.jobsFor(left[:half], j.Conditions, j.dropped), b.jobsFor(left[half:], j.Conditions, j.dropped))
}

// found reports whether a tool or the guard saw a bug in the attempt's process.
func found(a result.Attempt) bool {
	return slices.ContainsFunc(a.Findings, func(f result.Finding) bool { return f.Fatal || !f.Excused() }) || len(a.Trips()) > 0
}

// gpuTrouble reports whether anything went wrong on the GPU in the attempt's process.
func gpuTrouble(a result.Attempt) bool { return found(a) || a.Fault != "" || len(a.Xids) > 0 }

// failureAt returns the attempt of the test at an index, in a process that went
// wrong. After trouble on the GPU, which may be any test's, even the failure of a
// test in its file is no more than one in a batch.
func failureAt(j *job, e JobEnded, i int) result.Attempt {
	a := e.Attempts[i]
	if a.File = a.File && !gpuTrouble(a); !a.File {
		a.After = j.testIDs()[:i]
	}
	a.Findings = slices.DeleteFunc(slices.Clone(a.Findings), func(f result.Finding) bool { return !f.Excused() })
	if i != e.Suspect {
		a.Findings, a.Fault, a.PrintedFault = nil, "", ""
	}
	return a
}

// reviewProbe tells a test whether it failed after the others of its process.
func reviewProbe(j *job, e JobEnded) batchOutcome {
	last := len(e.Attempts) - 1
	a := e.Attempts[last]
	evidence := evidenceOf(j, a, false, false)
	if a.Findings = nil; a.Status.Red() && e.Suspect != last && !e.Orderly {
		a.Status, a.Message = result.Skipped, cmp.Or(a.Void, "the process did not get as far as this test, or failed after it")
	}
	return batchOutcome{evidence: evidence, shares: []share{{j.instances[0], a}}}
}

// evidenceOf returns the possible incidents that a shared process leaves.
func evidenceOf(j *job, a result.Attempt, noSuspect, failFlaky bool) []journal.Event {
	var advisories, others []result.Finding
	for _, f := range a.Findings {
		if f.Warns() {
			advisories = append(advisories, f)
		} else if !f.Advisory {
			others = append(others, f)
		}
	}
	a.Findings = others
	return append(troubleIn(j, a, noSuspect, failFlaky), advisoriesIn(j, a, advisories)...)
}

// advisoriesIn returns the possible incident for a shared process's advisory
// findings. It is only a warning unless they can be why the process failed.
func advisoriesIn(j *job, a result.Attempt, findings []result.Finding) []journal.Event {
	if len(findings) == 0 || a.Void != "" {
		return nil
	}
	in := result.Incident{Message: foundIn(j, findings[0]), Findings: findings, Suspects: j.testIDs(), Log: a.Log, Warning: true}
	for i, f := range findings {
		if a.Status.Red() && (!f.Warning || f.SetsExit && !a.OwnFailure) {
			findings[i].Advisory, in.Warning = false, false
		}
	}
	return []journal.Event{{PossibleIncident: &verdict.PossibleIncident{Incident: in}}}
}

func foundIn(j *job, f result.Finding) string {
	return fmt.Sprintf("%s was found in %s, but not when its tests ran one by one", f, processOf(j))
}

// processOf says in words what kind of shared process a job has.
func processOf(j *job) string {
	if j.File {
		return "a file's process"
	}
	return "a batch"
}

// troubleIn returns the possible incident for anything else that went wrong, if any.
func troubleIn(j *job, a result.Attempt, noSuspect, failFlaky bool) []journal.Event {
	p := verdict.PossibleIncident{Incident: result.Incident{Findings: result.Open(a.Findings), Log: a.Log}}
	process := processOf(j)
	switch {
	case a.Void != "":
		return nil
	case len(p.Findings) > 0:
		p.Message = foundIn(j, p.Findings[0])
	case a.Fault != "" && len(a.Findings) == 0:
		p.Fault, p.Assert = true, a.Fault == result.AssertFault
		p.Message = fmt.Sprintf("%s ended with %s, but none of its tests did when run alone", process, a.Fault)
	case len(a.Trips()) > 0:
		p.Fault, p.Trip = true, true
		p.Warning = !slices.ContainsFunc(a.Trips(), func(t result.Trip) bool { return t.Kind != result.TripFailedLaunch })
		p.Message = fmt.Sprintf("the guard saw %s in %s, but not when its tests ran one by one", a.Trips()[0].Text, process)
		if j.File {
			p.Message += "\nA test may reach the bug only after the earlier ones. To name the kernel, run the file under the sanitizer."
		}
	case noSuspect && a.Status.Red():
		headline, _, _ := strings.Cut(a.Message, "\n")
		p.Failure, p.Warning = true, !failFlaky
		p.Message = process + " failed, but none of its tests did when run alone: " + headline
	default:
		return nil
	}
	p.Suspects = j.testIDs()
	return []journal.Event{{PossibleIncident: &p}}
}

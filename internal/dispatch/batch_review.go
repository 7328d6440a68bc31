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
	again    []*job          // for the other tests
}

// share is one test's part in a batch.
type share struct {
	instance *instance
	attempt  result.Attempt
}

// review clears a batch's tests if nothing at all went wrong. Otherwise it has
// them run again, in parts that close in on the cause.
func (b *batcher) review(j *job, e JobEnded) (o batchOutcome) {
	if j.Purpose == result.Probe {
		return reviewProbe(j, e)
	}
	a, c, all := e.Attempts[max(e.Suspect, 0)], j.Conditions, j.instances
	failed := slices.ContainsFunc(e.Attempts, func(a result.Attempt) bool { return a.Status.Red() || a.Fault != "" })
	found := slices.ContainsFunc(a.Findings, func(f result.Finding) bool { return f.Fatal || !f.Excused() }) || len(a.Trips()) > 0
	o.evidence = evidenceOf(j, a, e.Suspect < 0, b.options.FailFlaky)
	switch key := keyOf(all[0].Test); {
	case a.Void != "":
		b.lossesLeft[key]--
		o.again = b.jobsFor(all, c, j.dropped)
	case a.Status == result.NotRun: // the run is ending
	case failed && e.Suspect >= 0:
		b.lossesLeft[key]--
		before, after := all[:e.Suspect], all[e.Suspect+1:]
		a.After, a.Findings = ids(before), slices.DeleteFunc(a.Findings, func(f result.Finding) bool { return !f.Excused() })
		c.Solo = false
		o.shares = []share{{all[e.Suspect], a}}
		o.again = slices.Concat(b.jobsFor(before, c, j.dropped+1), b.jobsFor(after, c, j.dropped))
	case !failed && !found && a.Overflow && !c.AllReports:
		c.AllReports = true
		o.again = b.jobsFor(all, c, j.dropped)
	case !failed && a.FaultXid() != 0 && j.crowded:
		c.Solo = true
		o.again = b.jobsFor(all, c, j.dropped)
	case failed || found || a.FaultXid() != 0 || a.Unchecked != "":
		b.lossesLeft[key]--
		c.Solo = a.FaultXid() != 0
		o.again = slices.Concat(b.jobsFor(all[:len(all)/2], c, j.dropped), b.jobsFor(all[len(all)/2:], c, j.dropped))
	default:
		if len(a.Findings) > 0 {
			o.evidence = append(o.evidence, journal.Event{Unattributed: a.Findings})
		}
		for i, a := range e.Attempts {
			if a.Findings = nil; i > 0 && a.GuardRecord != nil {
				a.GuardRecord = &result.GuardRecord{Loaded: a.GuardRecord.Loaded, Hindered: a.GuardRecord.Hindered} // the counts are of the process
			}
			o.shares = append(o.shares, share{all[i], a})
		}
	}
	return o
}

// reviewProbe tells a test whether it failed after the others of its process.
func reviewProbe(j *job, e JobEnded) batchOutcome {
	last := len(e.Attempts) - 1
	a := e.Attempts[last]
	evidence := evidenceOf(j, a, false, false)
	if a.Findings = nil; a.Status.Red() && e.Suspect != last {
		a.Status, a.Message = result.Skipped, cmp.Or(a.Void, "the process did not get as far as this test, or failed after it")
	}
	return batchOutcome{evidence: evidence, shares: []share{{j.instances[0], a}}}
}

// evidenceOf returns the possible incident that a shared process leaves, if any.
func evidenceOf(j *job, a result.Attempt, noSuspect, failFlaky bool) []journal.Event {
	p := verdict.PossibleIncident{Incident: result.Incident{Findings: result.Open(a.Findings), Log: a.Log}}
	switch {
	case a.Void != "":
		return nil
	case len(p.Findings) > 0:
		p.Message = fmt.Sprintf("%s was found in a batch, and in none of its tests alone", p.Findings[0])
	case a.Fault != "" && len(a.Findings) == 0:
		p.Fault, p.Assert = true, a.Fault == result.AssertFault
		p.Message = fmt.Sprintf("a batch ended with %s, and none of its tests does alone", a.Fault)
	case len(a.Trips()) > 0:
		p.Fault, p.Trip = true, true
		p.Warning = !slices.ContainsFunc(a.Trips(), func(t result.Trip) bool { return t.Kind != result.TripFailedLaunch })
		p.Message = fmt.Sprintf("the guard saw %s in a batch, and in none of its tests alone", a.Trips()[0].Text)
	case noSuspect && a.Status.Red():
		headline, _, _ := strings.Cut(a.Message, "\n")
		p.Failure, p.Warning = true, !failFlaky
		p.Message = "a batch failed, and none of its tests does alone: " + headline
	default:
		return nil
	}
	p.Suspects = j.testIDs()
	return []journal.Event{{PossibleIncident: &p}}
}

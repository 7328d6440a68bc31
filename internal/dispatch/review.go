package dispatch

import (
	"slices"

	"github.com/cordon-ci/cordon/internal/journal"
	"github.com/cordon-ci/cordon/internal/result"
	"github.com/cordon-ci/cordon/internal/verdict"
)

// review has a shared process reviewed, and does what follows from that.
func (d *Dispatcher) review(j *job, e JobEnded) {
	p := verdict.Process{
		Conditions: j.Conditions, Tests: j.testIDs(), Attempts: e.Attempts, Suspect: e.Suspect, Orderly: e.Orderly, EndFailure: e.EndFailure,
		Partial: j.partial,
	}
	var r verdict.Review
	if policy := d.options.Policy(j.instances[0].Test); j.inCompany() {
		r = policy.ReviewRerun(p, j.ownPlaces())
	} else {
		r = policy.ReviewFirst(p)
		j.noteBatch(slices.Concat(r.Counted, r.Kept))
	}
	if j.company != nil && e.Suspect >= 0 && (j.inCompany() || len(r.Counted) > 0) {
		j.company.leftOut[j.process[e.Suspect]] = true
	}

	for _, possible := range r.Incidents {
		d.record(journal.Event{PossibleIncident: &possible})
	}
	if len(r.Unattributed) > 0 {
		d.record(journal.Event{Unattributed: r.Unattributed})
	}
	for _, s := range r.Kept {
		in := j.instanceOf(j.process[s.Test])
		in.attempts = append(in.attempts, s.Attempt)
		d.record(journal.Event{ID: in.ID, Attempt: &s.Attempt})
	}
	for _, s := range r.Counted {
		d.advance(j.instanceOf(j.process[s.Test]), s.Attempt)
	}
	d.runAgain(j, e, r)
}

// ownPlaces returns where in its process the tests are that the job is an attempt at.
func (j *job) ownPlaces() (places []int) {
	for i, t := range j.process {
		if j.instanceOf(t) != nil {
			places = append(places, i)
		}
	}
	return places
}

// noteBatch remembers the batch of those tests that got an attempt from it.
func (j *job) noteBatch(shares []verdict.Share) {
	if !j.Changes.Has(result.Batch) {
		return
	}
	batch := newCompany(j.process)
	for _, s := range shares {
		if in := j.instances[s.Test]; in.batch == nil {
			in.batch = batch
		}
	}
}

// runAgain queues the tests that a shared process left without an attempt.
func (d *Dispatcher) runAgain(j *job, e JobEnded, r verdict.Review) {
	if r.Dropped {
		d.batches.lossesLeft[keyOf(j.process[0].Test)]--
	}
	for _, places := range r.Again {
		var group []*instance
		for _, i := range places {
			group = append(group, j.instanceOf(j.process[i]))
		}
		switch {
		case len(group) == 0:
		case j.inCompany() && len(r.Again) > 1: // the parts must not join again
			d.queue.gathering = append(d.queue.gathering, &job{instances: group, Conditions: r.Next, company: j.company})
		case j.inCompany():
			d.follow(&job{instances: group, Conditions: r.Next, company: j.company})
		case j.mayReturn(group, e, r):
			for _, in := range group {
				in.returned = true
			}
			j.backlog.add(group)
			d.queue.keepBacklog(j.backlog)
		case places[0] < e.Suspect, r.Dropped && len(places) == len(j.process):
			d.follow(d.batches.jobsFor(group, r.Next, j.dropped+1)...)
		default:
			d.follow(d.batches.jobsFor(group, r.Next, j.dropped)...)
		}
	}
}

// mayReturn reports whether some of a job's tests may go back to its backlog, and so into any
// process. They may not if the trouble could be among them, or if they have gone back before.
func (j *job) mayReturn(group []*instance, e JobEnded, r verdict.Review) bool {
	if j.backlog == nil || !r.Next.SameSetUp(j.Conditions) || slices.ContainsFunc(group, func(in *instance) bool { return in.returned }) {
		return false
	}
	if e.Suspect >= 0 && !e.Orderly {
		return !slices.Contains(group, j.instances[e.Suspect])
	}
	return len(r.Counted) > 0
}

// maxRestarts is how many tests that end their file's process are confirmed after its
// earlier tests. Each costs a run of the file, so any more are judged by themselves.
const maxRestarts = 3

// markApart marks the first attempts that were made without the rest of their file.
func (d *Dispatcher) markApart(j *job, e JobEnded) {
	if j.Purpose != result.First || !j.partial {
		return
	}
	for i := range e.Attempts {
		switch a := &e.Attempts[i]; {
		case i == e.Suspect && len(j.company.leftOut) >= maxRestarts:
			a.Needs = a.Needs.Without(result.NeedsFile)
		case a.Status == result.Passed && d.options.repeating(): // each copy is meant to start by itself
		default:
			a.Changes = a.Changes.With(result.Apart)
		}
	}
}

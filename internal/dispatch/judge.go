package dispatch

import (
	"slices"

	"github.com/cordon-ci/cordon/internal/journal"
	"github.com/cordon-ci/cordon/internal/result"
	"github.com/cordon-ci/cordon/internal/verdict"
)

// admit queues the first jobs of tests that wait for nothing.
func (d *Dispatcher) admit(ready []*test) {
	var instances []*instance
	for _, t := range ready {
		if r, ok := d.verdictWithoutRunning(t); ok {
			d.conclude(t, r)
		} else {
			d.repeats.begin(t)
			instances = append(instances, t.newInstance())
		}
	}
	jobs, backlogs := d.batches.group(instances)
	prioritise(jobs, d.options)
	d.queue.fresh, d.queue.backlogs = append(d.queue.fresh, jobs...), append(d.queue.backlogs, backlogs...)
}

func (d *Dispatcher) verdictWithoutRunning(t *test) (result.Result, bool) {
	if o := t.Case.Settled; o != nil {
		return result.Result{Status: o.Status, Message: o.Message}, true
	}
	if fixture := d.waits.failedFixture(t); fixture != nil {
		return result.Result{Status: result.NotRun, Message: "it requires " + fixture.ID + ", which did not pass"}, true
	}
	if why := d.machine.tooSmall(d.machine.need(jobFor(&instance{test: t}, result.Conditions{}), d.options.History)); why != "" {
		if askedByConfig := t.GPU.Count > 0; askedByConfig {
			return result.Result{Status: result.Skipped, Message: why}, true
		}
		return result.Result{Status: result.Error, Message: why}, true // as its build system would have it
	}
	return result.Result{}, false
}

func (d *Dispatcher) endJob(e JobEnded) {
	j := d.running[e.Slot]
	d.running[e.Slot] = nil
	d.machine.pool.Release(j.grant)
	j.complete(e.Attempts)
	d.markApart(j, e)
	a := e.Attempts[0]
	if a.Signs.Has(result.SharedFaults) && a.Fault != "" && a.Void == "" && !j.shared() && j.Purpose != result.Diagnose {
		e.Strays = append(e.Strays, sharedFault(j, a))
	}
	for _, stray := range e.Strays {
		d.record(journal.Event{PossibleIncident: &stray})
	}
	if e.Warning != "" {
		d.record(journal.Event{Warning: e.Warning})
	}
	if e.Err != nil {
		d.fail(e.Err)
	}
	if j.backlog != nil {
		defer d.leaveBacklog(j, e)
	}
	if j.shared() {
		d.review(j, e)
		return
	}
	if j.company != nil && j.HasOwnTool() && verdict.Spoils(a) {
		j.company.leftOut[j.process[0]] = true
	}
	d.guesses.count(j.process[0].Case.Program, a)
	d.advance(j.instances[0], a)
}

// advance adds an attempt to an instance, and queues its next or settles it.
func (d *Dispatcher) advance(in *instance, a result.Attempt) {
	in.attempts = append(in.attempts, a)
	r, next := verdict.Decide(d.options.Policy(in.Test), in.attempts)
	switch {
	case next == nil && a.Purpose == result.Diagnose:
		d.diagnoses.learn(in, r)
	case next == nil, next.Purpose == a.Purpose:
	case next.Purpose == result.Diagnose:
		d.countFailure(in.test) // which no diagnosis can change
		if !d.diagnoses.spend(in) {
			r, next = verdict.Undiagnosed(r, *next), nil
		}
	case next.Purpose == result.Probe && len(r.Findings) > 0: // rules and baselines need it named, whatever else fails
	case next.Purpose == result.Probe && !d.diagnoses.spendOnProbes():
		next = nil
	}
	if next == nil || !d.allowed(jobFor(in, *next)) {
		d.settle(in, r)
		return
	}
	d.record(journal.Event{ID: in.ID, Attempt: &a}) // so that it outlives this process
	d.follow(jobFor(in, *next))
}

// standing returns the verdict on an instance that gets no more attempts.
func (d *Dispatcher) standing(in *instance) result.Result {
	r, _ := verdict.Decide(d.options.Policy(in.Test), in.attempts)
	return r
}

// refuse ends a job that the machine could once have run, and now can't.
func (d *Dispatcher) refuse(j *job) {
	why := d.machine.pool.Refuses(d.need(j))
	if j.inCompany() {
		j.company.withdraw(j)
	}
	for _, in := range j.instances {
		r := d.standing(in)
		switch {
		case r.Status != result.NotRun:
		case d.machine.lost() > 0:
			r.Message = "since a GPU was lost, " + why
			d.record(journal.Event{Problem: &result.Problem{
				Code: result.ExitEnvironment, Message: "some tests could not run on the GPUs that were left",
			}})
		default:
			r.Status, r.Message = result.Error, why+": other programs hold it"
		}
		d.settle(in, r)
	}
}

// settle gives an instance its verdict, which is its test's unless that repeats.
func (d *Dispatcher) settle(in *instance, r result.Result) {
	in.instances = slices.DeleteFunc(in.instances, func(other *instance) bool { return other == in })
	for i, a := range r.Attempts {
		// A list for each failure of a batch would swell the reports. The probes keep theirs.
		if a.Purpose == result.First {
			r.Attempts[i].Only = nil
		}
	}
	if d.repeats.begun(in.test) {
		d.settleCopy(in.test, r)
	} else {
		d.conclude(in.test, r)
	}
}

// settleCopy adds the verdict on one copy to those of a repeated test.
func (d *Dispatcher) settleCopy(t *test, r result.Result) {
	switch reported := d.repeats.add(t, r); {
	case !reported:
		for _, a := range r.Attempts {
			for _, log := range a.Logs() {
				d.order(DeleteLog{log})
			}
		}
	case r.Status.Red():
		// The failure outlives this process, even if the repeats never end.
		d.record(journal.Event{ID: t.ID, Attempt: &r.Attempts[len(r.Attempts)-1]})
	}
	if d.repeats.failed(t) {
		d.countFailure(t)
	}
	d.release(d.waits.reach(t, ranOnce))
	for _, t := range d.repeats.finished(t) {
		d.conclude(t, d.repeats.verdict(t))
	}
}

// queueCopies keeps the queue just long enough for every slot, a copy of each
// test at a time, so that an endless run takes no more memory than a short one.
func (d *Dispatcher) queueCopies() {
	for d.queue.firstAttempts() < d.options.Slots {
		wanting := d.repeats.nextRound()
		if len(wanting) == 0 {
			return
		}
		for _, t := range wanting {
			d.queue.fresh = append(d.queue.fresh, jobFor(t.newInstance(), d.options.First(t.Test)))
		}
	}
}

// conclude gives a test its verdict, and releases those that waited for it.
func (d *Dispatcher) conclude(t *test, r result.Result) {
	t.status, t.instances = r.Status, nil
	d.unjudged--
	if r.Status == result.NotRun && r.Message == "" && d.stopped != nil {
		r.Message = d.stopped.Error()
	}
	d.record(journal.Event{ID: t.ID, Result: &r})
	if r.Status.Red() || r.Status == result.Flaky && d.options.FailFlaky {
		d.countFailure(t)
	}
	d.release(d.waits.reach(t, judged))
}

func (d *Dispatcher) release(ready []*test) {
	if len(ready) > 0 && d.stopped == nil {
		d.admit(d.holdForRelisting(slices.DeleteFunc(ready, (*test).judged)))
	}
}

// concludeRest gives the tests that the run never finished what verdict it can.
func (d *Dispatcher) concludeRest() {
	if d.unjudged == 0 {
		return
	}
	for _, t := range d.tests {
		for len(t.instances) > 0 {
			d.settle(t.instances[0], d.standing(t.instances[0]))
		}
		switch {
		case t.judged():
		case d.repeats.begun(t):
			d.conclude(t, d.repeats.verdict(t))
		case d.stopped == nil:
			d.conclude(t, result.Result{Status: result.Error, Message: "it depends on tests that in turn depend on it"})
		default:
			d.conclude(t, result.Result{Status: result.NotRun})
		}
	}
}

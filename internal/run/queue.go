package run

import (
	"context"
	"slices"
	"time"

	"github.com/cordon-ci/cordon/internal/plan"
	"github.com/cordon-ci/cordon/internal/result"
	"github.com/cordon-ci/cordon/internal/schedule"
	"github.com/cordon-ci/cordon/internal/worker"
)

// entry is a test of the plan, on its way to a verdict.
type entry struct {
	*plan.Test
	expected   time.Duration
	done       bool
	failed     bool     // it has been counted towards --maxfail
	waiting    int      // for this many other tests to end
	dependents []*entry // that still wait for it
	shared     bool     // other tests wait for it
	units      []*unit  // those that have no verdict yet
	repeats    *repeats
}

// unit is one line of attempts at a test: its only one, unless it is repeated.
type unit struct {
	*entry
	attempts []result.Attempt
	wasted   int // times that it has run in a batch that was then dropped
}

// job is the next attempt at one unit, or at a batch of them.
type job struct {
	units []*unit
	result.Conditions

	// While it runs:
	work    worker.Job
	slot    int
	grant   schedule.Grant
	cancel  context.CancelCauseFunc
	since   time.Time
	crowded bool
	xids    []int
	peak    int64
}

func (j *job) on(gpu int) bool { return slices.Contains(j.grant.GPUs, gpu) }

// admit takes in the plan's tests, less those that a resumed run has judged.
func (l *loop) admit(tests []*plan.Test) {
	l.openGPUs()
	for _, t := range tests {
		e := &entry{Test: t, done: l.record.Result(t.ID).Status != ""}
		l.entries, l.byID[t.ID] = append(l.entries, e), e
	}
	l.redoFixtures()
	var ready []*entry
	for _, e := range l.entries {
		for _, t := range e.After {
			if before := l.byID[t.ID]; !before.done && !e.done {
				e.waiting++
				before.dependents, before.shared = append(before.dependents, e), true
			}
		}
		if l.pace.expect(e, l.history, l.Config.Isolate == "batch"); !e.done && e.waiting == 0 {
			ready = append(ready, e)
		}
	}
	l.planRepeats()
	l.Console.Progress(l.progress())
	l.enqueue(ready)
}

// redoFixtures sets up again, in a resumed run, for the tests that are left.
func (l *loop) redoFixtures() {
	left := slices.DeleteFunc(slices.Clone(l.entries), func(e *entry) bool { return e.done })
	for i := 0; i < len(left); i++ {
		for _, t := range left[i].Requires {
			if e := l.byID[t.ID]; e.done && !l.record.Result(t.ID).Status.Red() {
				e.done, left = false, append(left, e)
			}
		}
	}
}

// enqueue makes the first jobs for tests that wait for nothing.
func (l *loop) enqueue(ready []*entry) {
	var units []*unit
	for _, e := range ready {
		if r, settled := l.withoutRunning(e); settled {
			l.conclude(e, r)
		} else {
			u := e.newUnit()
			u.attempts = result.Failures(l.record.Result(e.ID).Attempts) // from before a resume
			units = append(units, u)
		}
	}
	jobs := l.group(units)
	l.order(jobs)
	l.fresh = append(l.fresh, jobs...)
}

func (e *entry) newUnit() *unit {
	u := &unit{entry: e}
	if e.units = append(e.units, u); e.repeats != nil {
		e.repeats.started++
	}
	return u
}

// withoutRunning returns the verdict on a test that needs no process for one.
func (l *loop) withoutRunning(e *entry) (result.Result, bool) {
	if o := e.Case.Settled; o != nil {
		return result.Result{Status: o.Status, Message: o.Message}, true
	}
	for _, t := range e.Requires {
		if status := l.record.Result(t.ID).Status; status.Red() || status == result.NotRun {
			return result.Result{Status: result.NotRun, Message: "it requires " + t.ID + ", which did not pass"}, true
		}
	}
	if why := l.bare.Refuses(l.need(&job{units: []*unit{{entry: e}}})); why != "" {
		return result.Result{Status: result.Skipped, Message: why}, true
	}
	return result.Result{}, false
}

// need returns the resources that a job holds.
func (l *loop) need(j *job) schedule.Need {
	t := j.units[0].Test
	claim := schedule.Claim{Share: t.GPU.Share, Memory: t.GPU.Memory, Alone: t.GPU.Whole}
	n := schedule.Need{Claims: slices.Repeat([]schedule.Claim{claim}, t.GPU.Count)}
	if needs := t.Case.Needs; needs != nil {
		n.Slots, n.Locks = needs.Processors, needs.Locks
		if needs.Serial {
			n.Slots = len(l.slots)
		}
		if t.GPU.Count == 0 && l.executor.HasGPUs {
			for _, share := range needs.GPUs {
				n.Claims = append(n.Claims, schedule.Claim{Share: share, Alone: share == 1})
			}
		}
		if j.units[0].shared {
			// Under two tools a fixture is set up twice, but not at once.
			n.Locks = append(slices.Clip(n.Locks), "\x00"+t.BaseID())
		}
	}
	switch {
	case t.GPU.None:
		n.Claims = nil
	case len(n.Claims) == 0 && l.executor.HasGPUs:
		n.Claims = []schedule.Claim{{}}
	}
	for i := range n.Claims {
		c := &n.Claims[i]
		// A fault on purpose would make suspects of its neighbours.
		c.Alone = c.Alone || j.Solo || t.ExpectFault
		for _, u := range j.units {
			c.Estimate = max(c.Estimate, l.history.Tests[u.ID].Memory)
		}
	}
	return n
}

// refuse ends a job that the machine could once have run, and now can't.
func (l *loop) refuse(j *job) {
	why := l.pool.Refuses(l.need(j))
	for _, u := range j.units {
		r := l.standing(u)
		switch {
		case r.Status != result.NotRun:
		case l.lostGPUs():
			r.Message = "since a GPU was lost, " + why
			l.emit(problem(result.ExitEnvironment, "some tests could not run on the GPUs that were left"))
		default:
			r.Status, r.Message = result.Error, why+": other programs hold it"
		}
		l.settle(u, r)
	}
}

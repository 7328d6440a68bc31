package dispatch

import (
	"cmp"
	"slices"

	"github.com/cordon-ci/cordon/internal/plan"
	"github.com/cordon-ci/cordon/internal/result"
	"github.com/cordon-ci/cordon/internal/schedule"
)

// test is a test of the plan, on its way to a verdict.
type test struct {
	*plan.Test
	place           int              // in the plan
	status          result.Status    // empty until it has a verdict
	counted         bool             // towards --maxfail
	instances       []*instance      // those that have no verdict yet
	earlierFailures []result.Attempt // from before the run was resumed
}

func (t *test) judged() bool { return t.status != "" }

// instance is one series of attempts at a test.
type instance struct {
	*test
	attempts []result.Attempt
	batch    *company // that it has an attempt from
	returned bool     // to its backlog, by a process that was of no use
}

func (t *test) newInstance() *instance {
	in := &instance{test: t, attempts: t.earlierFailures}
	t.instances, t.earlierFailures = append(t.instances, in), nil
	return in
}

// job is the next attempt at one instance, or at a batch of them.
type job struct {
	instances []*instance
	result.Conditions
	dropped int      // how many batches these tests have run in to no purpose
	backlog *backlog // that it takes its tests from, if any
	fed     bool     // it takes them one by one
	company *company // that its tests belong to, if any

	// What is learnt while it runs:
	process      []*test // all that it runs, in order
	partial      bool    // that is just a part of its company
	failures     int     // that a process which is fed has told of
	slot         int
	grant        schedule.Grant
	signs        result.Set[result.Sign] // of other jobs on its GPUs, or in its folder
	xids         []int                   // raised on its GPUs, by anyone
	void         string                  // why its result will tell nothing of its tests
	excuse       string                  // why it will tell nothing if it is a failure
	faultSharers []*job                  // those whose faults would have reached it
}

// shared reports whether the job's process is a batch, or has several tests of a file.
func (j *job) shared() bool {
	return len(j.instances) > 1 || len(j.process) > 1 || j.Changes.Has(result.Batch)
}

// meet notes that another job is on one of its GPUs.
func (j *job) meet(neighbour *job, on GPU) {
	if j.signs = j.signs.With(result.Crowded); on.MPS {
		j.faultSharers = append(j.faultSharers, neighbour)
	}
}

// complete adds to the attempts of the job's process what only the dispatcher knows.
func (j *job) complete(attempts []result.Attempt) {
	failed := slices.ContainsFunc(attempts, func(a result.Attempt) bool { return a.Red() || a.Fault != "" })
	for i := range attempts {
		a := &attempts[i]
		a.Xids, a.Signs = j.xids, a.Signs.With(j.signs...)
		if a.KnownFaultless() {
			a.Xids = nil // they were a neighbour's
		}
		a.Signs.Put(result.SharedFaults, len(j.faultSharers) > 0 && !a.NamesKernel())
		if a.Void = cmp.Or(j.void, a.Void); failed && !a.NamesKernel() {
			a.Void = cmp.Or(a.Void, j.excuse)
		}
	}
}

func jobFor(in *instance, c result.Conditions) *job {
	return &job{instances: []*instance{in}, Conditions: c}
}

// testIDs returns the ids of all the tests in the job's process, in order.
func (j *job) testIDs() (ids []string) {
	for _, t := range j.process {
		ids = append(ids, t.ID)
	}
	return ids
}

// instanceOf returns the instance of t that the job is an attempt at, or nil.
func (j *job) instanceOf(t *test) *instance {
	for _, in := range j.instances {
		if in.test == t {
			return in
		}
	}
	return nil
}

func ids(instances []*instance) []string {
	var ids []string
	for _, in := range instances {
		ids = append(ids, in.ID)
	}
	return ids
}

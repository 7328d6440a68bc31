package run

import (
	"runtime"
	"slices"

	"github.com/cordon-ci/cordon/internal/config"
	"github.com/cordon-ci/cordon/internal/dispatch"
	"github.com/cordon-ci/cordon/internal/gpu"
	"github.com/cordon-ci/cordon/internal/plan"
	"github.com/cordon-ci/cordon/internal/result"
	"github.com/cordon-ci/cordon/internal/verdict"
	"github.com/cordon-ci/cordon/internal/worker"
	"github.com/cordon-ci/cordon/suites"
)

// A process that is slow to start is started ahead of its job: beside the listing, or
// as a spare for a rerun. While it waits, it may have a context on a GPU.

// warm starts parents for the first suite that forks: one for each job, or just one if
// few of its tests are likely to run.
func (s *session) warm() {
	cfg := s.Config
	i := slices.IndexFunc(s.sources, func(s *plan.Source) bool { _, ok := s.Adapter.(suites.Forker); return ok })
	if i < 0 || s.hasExclusiveGPU() {
		return
	}
	source := s.sources[i]
	t := &plan.Test{Source: source, Settings: source.Settings(cfg)}
	t.Case.Program, _ = source.Adapter.(suites.Program)
	if len(cfg.Tools) > 0 {
		t.Tool = cfg.Tools[0]
	}
	t.Guarded = !cfg.NoGuard
	s.exempt(t)
	job := worker.Job{Tests: []*plan.Test{t}, Conditions: s.first(t)}
	job.Changes.Put(result.Batch, t.Isolate == config.PerBatch)
	slots := s.slots[:t.AtOnce(len(s.slots))]
	if named := len(cfg.Filter) > 0 || cfg.Keyword != "" && t.Isolate == config.PerTest; named || cfg.LastFailed || len(cfg.FailedIn)+len(cfg.TestsFrom) > 0 || cfg.Resume {
		slots = slots[:1]
	}
	for i, slot := range slots {
		if gpus := len(s.machine.Devices); gpus > 0 { // as the scheduler deals them out
			job.GPUs = s.uuidsOf([]int{i % gpus})
		}
		slot.Warm(job)
	}
	// Spares that start later may not be ready when the batches end. Idle cores make these free.
	const mostSpares = 3
	if job.GPUs = s.firstGPUs(1); len(slots) > 1 && t.Isolate == config.PerBatch {
		s.spare(job, min(mostSpares, runtime.GOMAXPROCS(0)-len(slots)-1))
	}
}

// hasExclusiveGPU reports whether a process that waits could keep a job off a GPU.
func (s *session) hasExclusiveGPU() bool {
	return slices.ContainsFunc(s.machine.Devices, func(d gpu.Device) bool { return d.Exclusive })
}

// spare starts processes for the reruns of so many tests that fail in batches like this one.
func (s *session) spare(batch worker.Job, failures int) {
	failure := result.Attempt{Conditions: batch.Conditions, Status: result.Failed}
	if _, rerun := verdict.Decide(s.policy(batch.Tests[0]), []result.Attempt{failure}); rerun != nil && !s.hasExclusiveGPU() {
		batch.Conditions = *rerun
		s.executor.Spare(batch, failures)
	}
}

// makeRoom ends the processes that wait, if a job is to have a GPU or some of its memory to itself.
func (d *driver) makeRoom(j worker.Job) {
	asked := j.Tests[0].GPU
	if len(j.GPUs) > 0 && (!j.Changes.Has(result.SharedGPU) || asked.Whole || asked.Memory > 0) {
		d.executor.MakeRoom(d.idleSlots(), j)
	}
}

// survey looks at the idle GPUs, unless a process that waits could be taken for another user.
func (d *driver) survey() []dispatch.Event {
	if !d.executor.HasGPUs || d.executor.MayHoldMemory(d.idleSlots()) {
		return nil
	}
	return d.monitor.surveyIdle()
}

func (d *driver) idleSlots() (idle []*worker.Slot) {
	for i, p := range d.running {
		if p == nil {
			idle = append(idle, d.slots[i])
		}
	}
	return idle
}

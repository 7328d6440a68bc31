package run

import (
	"os"

	"github.com/cordon-ci/cordon/internal/check"
	"github.com/cordon-ci/cordon/internal/check/checkers"
	"github.com/cordon-ci/cordon/internal/config"
	"github.com/cordon-ci/cordon/internal/dispatch"
	"github.com/cordon-ci/cordon/internal/plan"
	"github.com/cordon-ci/cordon/internal/result"
	"github.com/cordon-ci/cordon/internal/schedule"
	"github.com/cordon-ci/cordon/internal/verdict"
)

// options puts the settings and the machine in the dispatcher's terms.
func (s *session) options() dispatch.Options {
	cfg := s.Config
	o := dispatch.Options{
		Slots: len(s.slots), History: s.history,
		FailedFirst: cfg.FailedFirst, FailFlaky: cfg.FailFlaky,
		MaxFail: cfg.MaxFail, Repeat: cfg.Repeat, UntilFail: cfg.UntilFail,
		OwnConnections: cfg.FastStart || usersOwnConnections(),
		First:          s.first, Policy: s.policy,
	}
	for _, d := range s.machine.Devices {
		o.GPUs = append(o.GPUs, dispatch.GPU{UUID: d.UUID, MPS: s.machine.MPS, GPU: schedule.GPU{Memory: d.Usable, Exclusive: d.Exclusive}})
	}
	return o
}

// first returns the conditions of a first attempt.
func (s *session) first(t *plan.Test) result.Conditions {
	c := s.plain(t)
	if t.Guarded {
		c.Changes = c.Changes.With(checkers.All.Screening()...)
	}
	c.Changes.Put(result.Recorded, s.sanitizes() && !t.Guarded && !t.GPU.None)
	c.Changes.Put(result.SharedGPU, s.executor.HasGPUs)
	c.Changes.Put(result.SharedFolder, t.Entry() != "" && !s.Config.RepeatsInTurn())
	c.Changes.Put(result.PoolsOff, checkers.All.Watching(c, t.Tool).PoolsOff() && !t.KeepPools)
	c.Changes.Put(result.FastStart, (s.Config.FastStart || t.SeenOneStream) && !usersOwnConnections())
	return c
}

// plain returns what a test needs, with no change but the names of its GPUs.
func (s *session) plain(t *plan.Test) result.Conditions {
	c := result.Conditions{Purpose: result.First}
	c.Needs.Put(result.NeedsFile, t.SharedFile != nil)
	c.Needs.Put(result.NeedsPools, t.KeepPools)
	c.Needs.Put(result.NeedsGPUNumbers, t.Source.GPUNumbers)
	c.Changes.Put(result.GPUsByUUID, s.executor.HasGPUs && !t.Source.GPUNumbers)
	return c
}

func usersOwnConnections() bool {
	_, set := os.LookupEnv("CUDA_DEVICE_MAX_CONNECTIONS")
	return set
}

// fastStart reports whether most tests are likely to have the fast start.
func (s *session) fastStart() bool {
	return !usersOwnConnections() && (s.Config.FastStart || s.guards() && s.Config.Isolate == config.PerTest)
}

// policy returns the rules by which a test is judged.
func (s *session) policy(t *plan.Test) verdict.Policy {
	faultTool := s.executor.Checkers.ToolFor(check.NamesFaults)
	retries := t.Retries
	if s.Config.Repeating() {
		retries = 0 // they would hide the failures that repeats count
	}
	return verdict.Policy{
		Changes:   checkers.All.Changes(),
		FaultTool: faultTool, UninitializedTool: s.executor.Checkers.ToolFor(check.FindsUninitialized),
		Retries: retries, ExpectFault: t.ExpectFault, SkipKernels: s.executor.Rules.SkipKernels,
		Excuse: func(findings []result.Finding) []result.Finding { return s.executor.Excuse(findings, t) },
		XFail:  t.XFail, Fixture: t.Fixture, Sharded: s.Config.Shard.Count > 1,
		// Under that tool, a finding would have named the kernel already.
		Diagnose: !s.Config.NoDiagnose && s.executor.HasGPUs && !t.GPU.None && (t.Tool == "" || t.Tool != faultTool),
	}
}

package run

import (
	"os"

	"github.com/cordon-ci/cordon/internal/check"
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
		First: s.first, Policy: s.policy, Slowdown: cfg.Slowdown,
	}
	for _, d := range s.machine.Devices {
		o.GPUs = append(o.GPUs, dispatch.GPU{UUID: d.UUID, MPS: s.machine.MPS, GPU: schedule.GPU{Memory: d.Usable, Exclusive: d.Exclusive}})
	}
	return o
}

// first returns the conditions of a first attempt.
func (s *session) first(t *plan.Test, batch bool) result.Conditions {
	c := result.Conditions{Purpose: result.First, Guard: t.Guard == result.GuardOn, GPUNumbers: t.Source.GPUNumbers}
	switch {
	case usersOwnConnections():
	case s.Config.FastStart:
		c.FastStart = true
	case c.Guard && !batch && !s.history.Tests[t.ID].SeveralStreams:
		// With one stream it loses nothing by one connection, and the guard will tell.
		c.FastStart, c.OneStream = true, true
	}
	return c
}

func usersOwnConnections() bool {
	_, set := os.LookupEnv("CUDA_DEVICE_MAX_CONNECTIONS")
	return set
}

// fastStart reports whether most tests are likely to have the fast start.
func (s *session) fastStart() bool {
	return !usersOwnConnections() && (s.Config.FastStart || s.Config.Guard && s.canGuard() && s.Config.Isolate == config.PerTest)
}

// canGuard reports whether this run can have the guard at all. Under a tool
// there is no need for it.
func (s *session) canGuard() bool { return s.executor.HasGPUs && len(s.Config.Tools) == 0 }

// exempt takes the guard off a test that can't have it.
func (s *session) exempt(t *plan.Test) {
	switch {
	case t.Guard != result.GuardOn:
	case !s.canGuard(), t.GPU.None, t.ExpectFault:
		t.Guard = result.GuardOff
	case s.history.Tests[t.ID].Unguarded > 0:
		t.Guard = result.GuardLeftAlone
	}
}

// policy returns the rules by which a test is judged.
func (s *session) policy(t *plan.Test) verdict.Policy {
	faultTool := s.executor.Checkers.ToolFor(check.NamesFaults)
	retries := t.Retries
	if s.Config.Repeating() {
		retries = 0 // they would hide the failures that repeats count
	}
	return verdict.Policy{
		FaultTool: faultTool, UninitializedTool: s.executor.Checkers.ToolFor(check.FindsUninitialized), Guard: t.Guard,
		Retries: retries, ExpectFault: t.ExpectFault, SkipKernels: s.executor.Rules.SkipKernels,
		XFail: t.XFail, Fixture: t.Fixture,
		// Under that tool, a finding would have named the kernel already.
		Diagnose: !s.Config.NoDiagnose && s.executor.HasGPUs && !t.GPU.None && (t.Tool == "" || t.Tool != faultTool),
	}
}

package run

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/cordon-ci/cordon/internal/check"
	"github.com/cordon-ci/cordon/internal/check/baseline"
	"github.com/cordon-ci/cordon/internal/check/checkers"
	"github.com/cordon-ci/cordon/internal/check/rules"
	"github.com/cordon-ci/cordon/internal/config"
	"github.com/cordon-ci/cordon/internal/result"
)

// Checks is what findings are judged against.
type Checks struct {
	Rules    *rules.Set
	Baseline *result.Earlier // or nil
}

// LoadChecks reads the suppressions and the baseline.
func LoadChecks(cfg *config.Resolved) (*Checks, error) {
	set, err := rules.Load(checkers.All, cfg.Suppressions, time.Now())
	if err != nil {
		return nil, result.Usage(err)
	}
	c := &Checks{Rules: set}
	if cfg.Baseline != "" {
		if c.Baseline, err = result.ReadJSON(cfg.Baseline); err != nil {
			return nil, result.Usage(fmt.Errorf("--baseline: %w", err))
		}
	}
	return c, nil
}

// equip makes sure that the machine has what the request needs.
func (s *session) equip(ctx context.Context, c *Checks) error {
	cfg := s.Config
	s.executor.Rules = c.Rules
	if c.Baseline != nil {
		s.executor.Baseline = baseline.New(baseline.List(c.Baseline))
	}
	if cfg.ShowOutput {
		s.executor.Echo = s.Console.Output()
	}
	settings := cfg.CheckSettings()
	settings.First, settings.Jobs, settings.Scratch = s.usualConditions(), s.executor.Jobs, s.executor.Scratch
	var roles []check.Role
	if s.executor.HasGPUs && !cfg.NoDiagnose || len(settings.First.Changes) > 0 {
		roles = append(roles, check.NamesFaults)
	}
	var err error
	if s.executor.Checkers, err = checkers.All.Find(ctx, settings, roles...); err != nil {
		return err
	}
	if who := s.needsGPU(); who != "" && !s.executor.HasGPUs {
		return fmt.Errorf("%s requires a GPU, and %s; `cordon doctor` says more", who, s.machine.Absent)
	}
	return nil
}

// usualConditions are those of a first attempt, as far as they decide which
// tools watch it.
func (s *session) usualConditions() result.Conditions {
	c := result.Conditions{Purpose: result.First}
	if s.wantsGuard() && s.canGuard() {
		c.Changes = checkers.All.Screening()
	}
	return c
}

// wantsGuard reports whether any test is to be guarded, if it can be.
func (s *session) wantsGuard() bool {
	return s.Config.Guard || slices.ContainsFunc(s.Config.Overrides, func(o config.Override) bool { return o.Guard != nil && *o.Guard })
}

// tools returns those that watch first attempts.
func (s *session) tools() check.Tools {
	return checkers.All.Watching(s.usualConditions(), s.Config.Tools...)
}

// describeChecks adds to a run's header what its checkers are, and what they change.
func (s *session) describeChecks(info *result.Info) {
	for _, c := range s.executor.Checkers {
		c.Describe(info)
	}
	switch {
	case !s.Config.Guard:
	case len(s.Config.Tools) > 0:
		info.Notes = append(info.Notes, "the guard is off, since the tests run under the sanitizer")
	case !s.executor.HasGPUs:
		s.risks = append(s.risks, result.Warning{Risk: result.IdleGuard, Text: "--guard checks nothing without a GPU; --require-gpu makes that an error"})
	case s.executor.Checkers.ToolFor(check.NamesFaults) == "":
		info.Notes = append(info.Notes, "no sanitizer was found, so the guard can name a faulty kernel, but not its line")
	}
	if s.tools().PoolsOff() && !s.Config.KeepPools {
		info.Notes = append(info.Notes, check.PoolsNote)
	}
}

func (s *session) needsGPU() string {
	switch {
	case s.Config.RequireGPU:
		return "--require-gpu"
	case len(s.Config.Tools) > 0:
		return s.Config.Tools[0]
	}
	for _, source := range s.sources {
		if source.Group.GPU.Count > 0 {
			return "suite " + source.Group.Name
		}
	}
	return ""
}

// startSelfTest begins to prove each checker that the run uses, on each model of
// GPU. The returned function waits for the proof.
func (s *session) startSelfTest(ctx context.Context) func() error {
	var wg sync.WaitGroup
	errs, models := make([]error, len(s.machine.Devices)), map[string]bool{}
	for i, d := range s.machine.Devices {
		if models[d.Name] {
			continue
		}
		models[d.Name] = true
		wg.Go(func() {
			for _, c := range s.executor.Checkers {
				if prover, ok := c.Installed.(check.Prover); ok && c.Used {
					errs[i] = errors.Join(errs[i], s.executor.SelfTest(ctx, prover, d.UUID))
				}
			}
		})
	}
	return func() error {
		wg.Wait()
		return errors.Join(errs...)
	}
}

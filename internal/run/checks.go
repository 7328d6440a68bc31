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
	"github.com/cordon-ci/cordon/internal/kernel"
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
		s.earlierKernels = kernel.NewBaseline(c.Baseline)
	}
	if cfg.ShowOutput {
		s.executor.Echo = s.Console.Output()
	}
	if who := s.needsGPU(); who != "" && !s.executor.HasGPUs {
		return fmt.Errorf("%s requires a GPU, and %s; `cordon doctor` says more", who, s.machine.Absent)
	}
	if err := s.findSanitizers(ctx); err != nil {
		return err
	}
	err := s.findCheckers(ctx)
	if err == nil {
		return nil
	}
	if err := s.stepAside(err); err != nil {
		return err
	}
	return s.findCheckers(ctx)
}

// findCheckers readies those that watch first attempts, and those that a rerun may want.
func (s *session) findCheckers(ctx context.Context) (err error) {
	settings := s.Config.CheckSettings()
	settings.First, settings.Jobs, settings.Scratch = s.usualConditions(), s.executor.Jobs, s.executor.Scratch
	var roles []check.Role
	if s.executor.HasGPUs && !s.Config.NoDiagnose || s.guards() {
		roles = append(roles, check.NamesFaults)
	}
	s.executor.Checkers, err = checkers.All.Find(ctx, settings, roles...)
	return err
}

// usualConditions are those of a first attempt, as far as they decide which
// tools watch it.
func (s *session) usualConditions() result.Conditions {
	c := result.Conditions{Purpose: result.First}
	if s.guards() {
		c.Changes = checkers.All.Screening()
	}
	c.Changes.Put(result.Recorded, s.sanitizes())
	return c
}

// tools returns those that watch first attempts.
func (s *session) tools() check.Tools {
	return checkers.All.Watching(s.usualConditions(), s.Config.Tools...)
}

// describeChecks adds to a run's header what its checkers are, and what they change.
func (s *session) describeChecks(info *result.Info) {
	for _, c := range slices.Concat(s.executor.Checkers, s.sanitizers) {
		c.Describe(info)
	}
	if note := s.kernelsNote(); note != "" {
		info.Notes = append(info.Notes, note)
	}
	if note := s.guardNote(); note != "" {
		info.Notes = append(info.Notes, note)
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
	case s.Config.Guard:
		return "--guard"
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

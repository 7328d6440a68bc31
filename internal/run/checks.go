package run

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/cordon-ci/cordon/internal/config"
	"github.com/cordon-ci/cordon/internal/result"
	"github.com/cordon-ci/cordon/memcheck"
)

// Checks is what findings are judged against.
type Checks struct {
	Rules    *memcheck.Rules
	Baseline *result.Earlier // or nil
}

// LoadChecks reads the suppressions and the baseline.
func LoadChecks(cfg *config.Resolved) (*Checks, error) {
	rules, err := memcheck.LoadRules(cfg.Suppressions, time.Now())
	if err != nil {
		return nil, result.Usage(err)
	}
	c := &Checks{Rules: rules}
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
		s.executor.Known = c.Baseline.Signatures()
	}
	if cfg.ShowOutput {
		s.executor.Echo = s.Console.Output()
	}
	if len(cfg.Tools) > 0 || s.executor.HasGPUs && !cfg.NoDiagnose {
		// A diagnosis can do without, unless the user named one.
		var err error
		if s.executor.Sanitizer, err = memcheck.Find(ctx, cfg.Sanitizer); err != nil && (len(cfg.Tools) > 0 || cfg.Sanitizer != "") {
			return err
		}
	}
	if who := s.needsGPU(); who != "" && !s.executor.HasGPUs {
		return fmt.Errorf("%s requires a GPU, and %s; `cordon doctor` says more", who, s.machine.Absent)
	}
	return nil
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

// startCanary begins to prove the sanitizer on each model of GPU, if the run
// uses it. The returned function waits for the proof.
func (s *session) startCanary(ctx context.Context) func() error {
	var wg sync.WaitGroup
	errs, models := make([]error, len(s.machine.Devices)), map[string]bool{}
	for i, d := range s.machine.Devices {
		if len(s.Config.Tools) > 0 && !models[d.Name] {
			models[d.Name] = true
			wg.Go(func() { errs[i] = s.executor.Canary(ctx, d.UUID) })
		}
	}
	return func() error {
		wg.Wait()
		return errors.Join(errs...)
	}
}

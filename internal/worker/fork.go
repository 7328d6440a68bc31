package worker

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/cordon-ci/cordon/internal/plan"
	"github.com/cordon-ci/cordon/internal/result"
	"github.com/cordon-ci/cordon/suites"
)

// parentKey is what a child can't change, having been forked.
type parentKey struct {
	forker suites.Forker
	how    string
	env    string
	noGPU  bool
}

// forbidsFork says why the run can't fork the source's tests, or "".
func (s *Shop) forbidsFork(source *plan.Source) string {
	switch c := s.Config; {
	case c.NoFork:
		return "--no-fork says so"
	case c.Repeating():
		return "repeats need random seeds of their own"
	case len(source.Group.Wrap) > 0:
		return "the suite has a wrap prefix"
	case c.LeakCheck && len(c.Tools) > 0:
		return "leaks are only reported at the sanitizer's end"
	}
	return ""
}

// Starting says how the tests of a listed source start, if there is a choice.
func (s *Shop) Starting(source *plan.Source) string {
	forker, ok := source.Adapter.(suites.Forker)
	if !ok {
		return ""
	}
	if why := s.forbidsFork(source); why != "" {
		return "each test starts afresh, since " + why
	}
	how, _ := forker.Forking()
	return how
}

// forker returns the job's program, if it can be forked.
func (j Job) forker() suites.Forker {
	forker, _ := j.Tests[0].Case.Program.(suites.Forker)
	return forker
}

// Warm starts a parent for jobs like j, so that it gets ready while the suite
// is being listed. The job's one test need have no more than a Program.
func (s *Slot) Warm(j Job) { s.parentFor(j) }

// parentFor returns a parent that can fork j, or nil if j must start afresh.
func (s *Slot) parentFor(j Job) *parent {
	t, forker := j.Tests[0], j.forker()
	// A parent has its own sanitizer options, and collected with one GPU in sight.
	if forker == nil || j.Afresh || j.Purpose == result.Diagnose || j.AllReports || j.SkipKernels != nil || len(j.GPUs) > 1 || s.shop.forbidsFork(t.Source) != "" {
		return nil
	}
	how, forks := forker.Forking()
	key := parentKey{forker, how, strings.Join(s.shop.environment(j), "\x00"), t.GPU.None}
	if s.parent != nil && s.key == key && !s.parent.spent() {
		return s.parent
	}
	if j.Purpose != result.First {
		return nil // one rerun is not worth a parent
	}
	s.dropParent()
	if _, failed := s.shop.unforkable.Load(key); failed || !forks {
		return nil
	}
	s.key = key
	// A sanitizer has one log, whose reports must be of one child at a time.
	if !j.Sanitized() && s.shop.Jobs > 1 && len(t.Source.Selected) != 1 {
		s.trunk, _ = s.shop.joinTrunk(key, j) // a parent can do without
	}
	p, err := s.shop.startParent(j, s.trunk)
	if err != nil {
		return nil // starting afresh will meet the same error, and report it
	}
	s.setParent(p)
	return p
}

// readyParent is parentFor, once that parent is ready. If it never is, all jobs
// like j start afresh.
func (s *Slot) readyParent(ctx context.Context, j Job) *parent {
	p := s.parentFor(j)
	if p == nil {
		return nil
	}
	first := !p.ready
	err := p.await(ctx)
	if err == nil && first {
		err = pause(ctx, s.shop.turns.take(j, time.Now()))
	}
	if err == nil {
		s.strays = append(s.strays, p.strays(false)...)
		p.lastJob = j
		return p
	}
	if s.dropParent(); ctx.Err() != nil {
		return nil
	}
	if _, known := s.shop.unforkable.LoadOrStore(s.key, true); !known {
		s.warning = fmt.Sprintf("%s: tests started afresh after all, since %v", j.Tests[0].Suite, err)
	}
	return nil
}

func (s *Slot) setParent(p *parent) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.parent = p
}

func (s *Slot) dropParent() {
	if p := s.parent; p != nil {
		s.setParent(nil)
		s.strays = append(s.strays, p.close()...)
	}
	if s.trunk != nil {
		s.shop.leaveTrunk(s.key, s.trunk)
		s.trunk = nil
	}
}

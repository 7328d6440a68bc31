package worker

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/cordon-ci/cordon/internal/plan"
	"github.com/cordon-ci/cordon/internal/result"
	"github.com/cordon-ci/cordon/suites"
)

// parentKey is what a child can't change, having been forked.
type parentKey struct {
	forker suites.Forker
	how    suites.Forking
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
	return forker.Forking().How
}

// Warm starts a parent for jobs like j, so that it gets ready while the suite
// is being listed. The job's one test need have no more than a Program.
func (s *Slot) Warm(j Job) { s.prepare(j) }

// prepare gives the slot a parent that can fork j, or a trunk to fork that parent
// from. It reports false if j must start afresh.
func (s *Slot) prepare(j Job) bool {
	t := j.Tests[0]
	forker, ok := t.Case.Program.(suites.Forker)
	// A parent has its own sanitizer options, and collected with one GPU in sight.
	if !ok || j.Afresh || j.Purpose == result.Diagnose || j.AllReports || j.SkipKernels != nil || len(j.GPUs) > 1 || s.shop.forbidsFork(t.Source) != "" {
		return false
	}
	key := parentKey{forker, forker.Forking(), strings.Join(s.shop.environment(j), "\x00"), t.GPU.None}
	if s.key == key && (s.parent == nil || !s.parent.spent()) && (s.trunk == nil || !s.trunk.spent()) {
		return true
	}
	if j.Purpose != result.First {
		return false // one rerun is not worth a parent
	}
	s.dropParent()
	if _, failed := s.shop.unforkable.Load(key); failed || !key.how.Forks {
		return false
	}
	var p *parent
	var err error
	// A sanitizer has one log, whose reports must be of one child at a time.
	if key.how.Branches && !j.Sanitized() {
		s.trunk, err = s.shop.trunks.join(key, func() (*parent, error) { return s.shop.startParent(j) })
	} else {
		p, err = s.shop.startParent(j)
	}
	if err != nil {
		return false // starting afresh will meet the same error, and report it
	}
	s.key = key
	s.setParent(p)
	return true
}

// readyParent returns a parent that is ready to fork j, or nil. If one never
// gets ready, all jobs like j start afresh.
func (s *Slot) readyParent(ctx context.Context, j Job) *parent {
	if !s.prepare(j) {
		return nil
	}
	err := s.awaitParent(ctx, j)
	if err == nil {
		s.strays = append(s.strays, s.parent.strays(false)...)
		s.parent.lastJob = j
		return s.parent
	}
	if ctx.Err() == nil && !errors.Is(err, errParentLost) {
		if _, known := s.shop.unforkable.LoadOrStore(s.key, true); !known {
			s.warning = fmt.Sprintf("%s: tests started afresh after all, since %v", j.Tests[0].Suite, err)
		}
	}
	s.dropParent()
	return nil
}

func (s *Slot) awaitParent(ctx context.Context, j Job) error {
	if s.parent == nil {
		p, err := s.trunk.branch(ctx, j)
		if err != nil {
			return err
		}
		s.setParent(p)
	}
	return s.parent.await(ctx)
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
		s.shop.trunks.leave(s.key, s.trunk)
	}
	s.key, s.trunk = parentKey{}, nil
}

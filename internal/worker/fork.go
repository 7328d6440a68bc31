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
	forker     suites.Forker
	mode       suites.ForkMode
	env        string
	tools      string
	noGPU      bool
	gpuNumbers bool
}

// forbidsFork says why the run can't fork the source's tests, or "".
func (x *Executor) forbidsFork(source *plan.Source) string {
	switch c := x.Config; {
	case c.NoFork:
		return "--no-fork is set"
	case c.Repeating():
		return "repeats need random seeds of their own"
	case source.Launcher.Used():
		return "a launcher starts its ranks"
	case len(source.Group.Wrap) > 0:
		return "the suite has a wrap prefix"
	}
	for _, c := range x.Checkers {
		if why := c.ForbidsFork(); c.Used && why != "" {
			return why
		}
	}
	return ""
}

// Starting says how the tests of a listed source start, if there is a choice.
func (x *Executor) Starting(source *plan.Source) string {
	forker, ok := source.Adapter.(suites.Forker)
	if !ok {
		return ""
	}
	if why := x.forbidsFork(source); why != "" {
		return "each test starts a new interpreter, since " + why
	}
	return forker.DescribeStart()
}

// Warm starts a parent for jobs like j, so that it gets ready while the suite
// is being listed. The job's one test need have no more than a Program.
func (s *Slot) Warm(j Job) { s.parentFor(j) }

// mustStartAfresh reports whether no parent could serve the job. A parent's tools have
// their options already, and it collected with one GPU in sight.
func (j Job) mustStartAfresh() bool {
	ownOptions := j.Options.Has(result.AllReports) || j.SkipKernels != nil || j.Purpose == result.Diagnose || len(j.Tests[0].Args) > 0
	return ownOptions || j.Needs.Has(result.NeedsNewProcess) || len(j.GPUs) > 1 || j.launcher().Used()
}

// parentFor returns a parent that can fork j, or nil if j must start afresh.
func (s *Slot) parentFor(j Job) *parent {
	t := j.Tests[0]
	forker, ok := t.Case.Program.(suites.Forker)
	if !ok || j.mustStartAfresh() || s.executor.forbidsFork(t.Source) != "" {
		return nil
	}
	// Each child gets its own number of connections, and one parent serves them all.
	j.Changes = j.Changes.Without(result.OneStream)
	key := parentKey{
		forker: forker, mode: forker.ForkMode(), noGPU: t.GPU.None, gpuNumbers: j.numbered(),
		env:   strings.Join(s.executor.environment(j), "\x00"),
		tools: strings.Join(s.executor.tools(j).Names(), ","),
	}
	if s.parent != nil && s.parent.key == key && !s.parent.usedUp() {
		s.missed = parentKey{}
		return s.parent
	}
	if j.Purpose != result.First && s.missed != key {
		s.missed = key
		return nil // one rerun is not worth a parent, but more may follow a second
	}
	s.missed = parentKey{}
	s.dropParent()
	if _, failed := s.executor.unforkable.Load(key); failed || key.mode == suites.Afresh {
		return nil
	}
	p := &parent{slot: s, key: key, replies: make(chan string, 1), gone: make(chan struct{})}
	if p.start(j) != nil {
		return nil // starting afresh will meet the same error, and report it
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.parent = p
	return p
}

// readyParent is parentFor, once that parent is ready. If it never is, this job
// and all like it start afresh.
func (s *Slot) readyParent(ctx context.Context, j Job) *parent {
	p := s.parentFor(j)
	if p == nil {
		return nil
	}
	first := !p.ready
	err := p.await(ctx)
	if err == nil && first {
		err = pause(ctx, s.executor.stagger.take(j, time.Now()))
	}
	if err == nil {
		p.noteStrays(false)
		p.lastJob = j
		return p
	}
	if s.dropParent(); ctx.Err() != nil {
		return nil
	}
	if _, known := s.executor.unforkable.LoadOrStore(p.key, true); !known {
		s.warning = fmt.Sprintf("%s: tests could not be forked, and each started a new interpreter, since %v", j.Tests[0].Suite, err)
	}
	return nil
}

func (s *Slot) dropParent() {
	s.mu.Lock()
	p := s.parent
	s.parent = nil
	s.mu.Unlock()
	if p != nil {
		p.close()
	}
}

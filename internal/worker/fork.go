package worker

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/cordon-ci/cordon/internal/config"
	"github.com/cordon-ci/cordon/internal/plan"
	"github.com/cordon-ci/cordon/internal/result"
	"github.com/cordon-ci/cordon/suites"
)

// parentKey is what a child can't change, having been forked.
type parentKey struct {
	forker     suites.Forker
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
// their options already, and it collected with one GPU in sight. And a failure that recurs
// must not owe that to the other files that a parent has imported.
func (j Job) mustStartAfresh() bool {
	ownOptions := j.Options.Has(result.AllReports) || j.SkipKernels != nil || len(j.Tests[0].Args) > 0
	explains := j.Purpose == result.Diagnose || j.Purpose == result.Recur
	return ownOptions || explains || j.Needs.Has(result.NeedsNewProcess) || len(j.GPUs) > 1 || j.launcher().Used()
}

// parentKey returns the key of the parents that could start the job, if any could.
func (x *Executor) parentKey(j Job) (_ parentKey, forks bool) {
	t := j.Tests[0]
	forker, ok := t.Case.Program.(suites.Forker)
	if !ok || j.mustStartAfresh() || x.forbidsFork(t.Source) != "" {
		return parentKey{}, false
	}
	j = j.asParent()
	return parentKey{
		forker: forker, noGPU: t.GPU.None, gpuNumbers: j.numbered(),
		env:   strings.Join(x.environment(j), "\x00"),
		tools: strings.Join(x.tools(j).Names(), ","),
	}, true
}

// asParent returns the job that a parent is started for. Each child gets its own number
// of connections, and one parent serves them all.
func (j Job) asParent() Job {
	j.Changes, j.More = j.Changes.Without(result.GuessedOneStream), nil
	return j
}

// parentFor returns a parent that can start j, or nil if j must start afresh.
func (s *Slot) parentFor(j Job) *parent {
	x := s.executor
	key, forks := x.parentKey(j)
	if !forks {
		return nil
	}
	missedBefore := s.missed == key
	s.missed = parentKey{}
	if s.parent != nil && s.parent.serves(j, key) {
		return s.parent
	}
	if spare := x.spares.take(1, func(p *parent) bool { return p.serves(j, key) && key.forker.Parents().AnySlot }); len(spare) > 0 {
		s.dropParent()
		return s.adopt(spare[0])
	}
	mode := key.forker.Parents().Fork
	// One rerun is not worth a parent, nor is one batch that would still have to collect. More may follow a second.
	if mayBeLast := j.Purpose != result.First || j.shared() && mode != suites.AfterCollecting; mayBeLast && !missedBefore {
		s.missed = key
		return nil
	}
	s.dropParent()
	if _, failed := x.unforkable.Load(key); failed || mode == suites.Afresh {
		return nil
	}
	if s.adopt(s.startParent(j, key, mode)); j.isRerun() {
		return nil // it can be over before the parent is ready
	}
	return s.parent
}

// isRerun reports whether the job follows an earlier attempt, or a batch that went wrong.
func (j Job) isRerun() bool {
	leftItsBatch := j.Tests[0].Isolate == config.PerBatch && !j.Changes.Has(result.Batch)
	return j.Purpose != result.First || leftItsBatch
}

// startParent returns nil if it can't. Starting afresh will meet the same error, and report it.
func (s *Slot) startParent(j Job, key parentKey, mode suites.ForkMode) *parent {
	p := &parent{slot: s, key: key, mode: mode, startedFor: j.asParent(), replies: make(chan string, 1), gone: make(chan struct{})}
	if p.start(p.startedFor) != nil {
		return nil
	}
	return p
}

func (s *Slot) adopt(p *parent) *parent {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.parent = p; p != nil {
		p.slot = s
	}
	return p
}

// readyParent is parentFor, once that parent is ready. If one that was to fork never is,
// this job and all like it start afresh.
func (s *Slot) readyParent(ctx context.Context, j Job) *parent {
	p := s.parentFor(j)
	if p == nil {
		return nil
	}
	first := !p.ready
	err := p.await(ctx)
	if err == nil && first && !j.shared() && !p.cannotFork() {
		err = pause(ctx, s.executor.stagger.take(j, time.Now()))
	}
	if err == nil {
		p.noteStrays(false)
		p.lastJob = j
		return p
	}
	if s.dropParent(); ctx.Err() != nil || p.cannotFork() {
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

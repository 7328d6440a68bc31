package worker

import (
	"context"
	"errors"
	"io"
	"slices"
	"sync"

	"github.com/cordon-ci/cordon/internal/config"
	"github.com/cordon-ci/cordon/internal/result"
	"github.com/cordon-ci/cordon/isolate"
	"github.com/cordon-ci/cordon/suites"
)

// spares are the parents that have been started for reruns, and belong to no slot yet.
type spares struct {
	mu      sync.Mutex
	parents []*parent
	started map[parentKey]int
}

// Spare starts parents for reruns like j, which any slot can then take, until there have been so many.
func (x *Executor) Spare(j Job, count int) {
	key, forks := x.parentKey(j)
	if !forks {
		return
	}
	if can := key.forker.Parents(); !can.Wait || !can.AnySlot {
		closeAll(x.spares.take(noLimit, func(p *parent) bool { return p.key == key })) // they began on a guess
		return
	}
	x.spares.mu.Lock()
	defer x.spares.mu.Unlock()
	if x.spares.started == nil {
		x.spares.started = map[parentKey]int{}
	}
	for ; x.spares.started[key] < count; x.spares.started[key]++ {
		if p := x.NewSlot(0).startParent(j, key, suites.AfterCollecting); p != nil {
			x.spares.parents = append(x.spares.parents, p)
		}
	}
}

// take removes and returns the parents that are wanted, up to a limit.
func (s *spares) take(limit int, wanted func(*parent) bool) (taken []*parent) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.parents = slices.DeleteFunc(s.parents, func(p *parent) bool {
		if len(taken) == limit || !wanted(p) {
			return false
		}
		taken = append(taken, p)
		return true
	})
	return taken
}

const noLimit = -1

// CloseSpares ends them all.
func (x *Executor) CloseSpares() {
	closeAll(x.spares.take(noLimit, func(*parent) bool { return true }))
}

func closeAll(parents []*parent) {
	var wg sync.WaitGroup
	for _, p := range parents {
		wg.Go(p.close)
	}
	wg.Wait()
}

// MayHoldMemory reports whether a process that waits for a job may have a context on a
// GPU. The slots must be idle.
func (x *Executor) MayHoldMemory(idle []*Slot) bool {
	x.spares.mu.Lock()
	defer x.spares.mu.Unlock()
	return slices.ContainsFunc(x.spares.parents, (*parent).cannotFork) ||
		slices.ContainsFunc(idle, func(s *Slot) bool { return s.parent != nil && s.parent.cannotFork() })
}

// MakeRoom ends those processes, but for one spare that can do the job which needs the room.
func (x *Executor) MakeRoom(idle []*Slot, j Job) {
	key, _ := x.parentKey(j)
	kept := false
	closeAll(x.spares.take(noLimit, func(p *parent) bool {
		keep := !kept && p.serves(j, key)
		kept = kept || keep
		return !keep && p.cannotFork()
	}))
	for _, s := range idle {
		if s.parent != nil && s.parent.cannotFork() {
			s.dropParent()
		}
	}
}

// cannotFork reports whether the parent has done more ahead than allows it to fork.
func (p *parent) cannotFork() bool { return p.mode > p.key.forker.Parents().Fork }

// serves reports whether the parent can start the job, whose key is given.
func (p *parent) serves(j Job, key parentKey) bool {
	switch {
	case p.key != key || p.usedUp():
		return false
	case p.cannotFork():
		// With a process for each test, only the first would see the other files' imports.
		return key.forker.Parents().Wait && j.Tests[0].Isolate != config.PerTest && sameProcess(p.startedFor, j)
	}
	return true
}

// sameProcess reports whether two jobs that have one parentKey would be given the same
// GPUs and the same watches, which only a forked child can change.
func sameProcess(a, b Job) bool {
	company := []result.Change{result.Batch, result.Apart, result.SharedGPU, result.SharedFolder}
	a.Changes, b.Changes = a.Changes.Without(company...), b.Changes.Without(company...)
	return a.SameSetUp(b.Conditions) && slices.Equal(a.GPUs, b.GPUs) && b.Purpose != result.Probe
}

// parentItself is the starter of a parent that can't fork, and so does one job itself.
type parentItself struct{ *parent }

// folder makes the parent's the slot's own, where it outlasts the process.
func (p parentItself) folder() (string, error) {
	RemoveAll(p.slot.scratch)
	p.slot.scratch, p.scratch = p.scratch, ""
	return p.slot.scratch, nil
}

func (p parentItself) watches(Job, string) watches { return p.prepared }

func (p parentItself) processes() []int { return p.keeper.Processes() }

func (p parentItself) run(ctx context.Context, job *process) error {
	only := job.ranks[0]
	p.keeper.Capture(only.output)
	defer p.keeper.Capture(io.Discard)
	defer context.AfterFunc(ctx, p.kill)()
	// Its environment is the job's already, with what the watches have added.
	if p.request(isolate.Command{Args: only.command.Args, Env: []string{SlotVariable(p.slot.index)}}) != nil {
		return errParentLost
	}
	<-p.gone
	if only.result.Exit = p.exit; errors.Is(p.err, context.Canceled) {
		return context.Cause(ctx)
	}
	return p.err
}

package slurm

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"time"

	"github.com/cordon-ci/cordon/internal/journal"
	"github.com/cordon-ci/cordon/internal/report/console"
	"github.com/cordon-ci/cordon/internal/report/explain"
	"github.com/cordon-ci/cordon/internal/result"
	"github.com/cordon-ci/cordon/internal/run"
)

const (
	// tick is how often journals are read. Each is an open on a shared file system.
	tick = 500 * time.Millisecond
	// The controller is asked less often the longer nothing has changed, since
	// sites frown on more than a couple of calls a minute.
	soonest, latest = time.Second, 30 * time.Second
	// outage is how long squeue may fail while no journal grows. It outlasts a
	// controller's restart or failover.
	outage = 30 * time.Minute
	// grace is Slurm's own default for a job to end in (KillWait).
	grace = 30 * time.Second
	// lastCall is for the scancel that is made even in a hurry.
	lastCall = 10 * time.Second
	// defaultResubmits gets past a bad node or a few preemptions, and not a bug.
	defaultResubmits = 3
)

// errEnough stops the array at --maxfail.
var errEnough = errors.New("the run stopped at its limit of failures")

// array is the submitter's state while tasks run.
type array struct {
	run.Request
	slurm   client
	journal *journal.Writer
	header  journal.Header
	dir     string // the run's folder, absolute
	script  string
	shards  []*shard

	failures       int
	changed, asked time.Time // the queue
	heard          time.Time // from squeue or a journal
	said           map[string]bool
}

// supervise returns when every shard is over, or the run must stop. It leaves
// no task running.
func supervise(ctx context.Context, req run.Request, w *journal.Writer, h journal.Header, arguments []string) error {
	dir, err := filepath.Abs(w.Dir)
	if err != nil {
		return err
	}
	script, err := writeScript(dir, h.Array.Shards, arguments, req.Config.Secrets)
	if err != nil {
		return err
	}
	a := &array{
		Request: req, slurm: client{h.Array.Name}, journal: w, header: h,
		dir: dir, script: script, changed: time.Now(), heard: time.Now(), said: map[string]bool{},
	}
	for i := 1; i <= h.Array.Shards; i++ {
		a.shards = append(a.shards, newShard(i, fmt.Sprint(journal.TaskPrefix(w.Dir), i)))
	}
	a.Console.Progress(a.progress())
	// A resumed run first asks for the tasks that outlived their submitter.
	if !req.Config.Resume {
		err = a.submit(a.shards)
	}
	if err == nil {
		err = a.watch(ctx)
	}
	if err != nil {
		a.stop()
	}
	if errors.Is(err, errEnough) {
		return nil
	}
	return err
}

func (a *array) watch(ctx context.Context) error {
	limit := a.Config.MaxFail
	if a.Config.UntilFail {
		limit = 1
	}
	for {
		a.read()
		switch {
		case !slices.ContainsFunc(a.shards, func(s *shard) bool { return !s.over }):
			return nil
		case ctx.Err() != nil:
			return context.Cause(ctx)
		case limit > 0 && a.failures >= limit:
			a.Console.Notice(fmt.Sprintf("stopping after %d failed", a.failures))
			return errEnough
		case time.Since(a.asked) < min(max(time.Since(a.changed)/4, soonest), latest):
			pause(ctx)
			continue
		}
		switch err := a.ask(ctx); {
		case err == nil:
			// Only now do the journals hold all that the departed tasks wrote.
			if a.read(); limit == 0 || a.failures < limit {
				a.resubmit()
			}
		case time.Since(a.heard) > outage:
			return fmt.Errorf("no news from the Slurm tasks for %s: %w; --resume goes on when Slurm is back", outage, err)
		case ctx.Err() == nil:
			a.sayOnce("squeue", fmt.Sprintf("%v; still following the tasks' journals", err))
		}
	}
}

func pause(ctx context.Context) {
	select {
	case <-ctx.Done():
	case <-time.After(tick):
	}
}

// read shows what is new in the journals.
func (a *array) read() {
	for _, s := range a.shards {
		if s.over {
			continue
		}
		for _, t := range s.news() {
			a.Console.Result(t)
			if a.heard = time.Now(); a.header.Info.Fails(t.Status) {
				a.failures++
			}
		}
		if s.over = s.finished(); !s.over && s.ended() {
			s.spend()
			a.changed = time.Now() // it is about to leave the queue
		}
	}
	a.Console.Progress(a.progress())
}

func (a *array) progress() (p console.Progress) {
	for _, s := range a.shards {
		p.Done, p.Total = p.Done+len(s.shown), p.Total+len(s.record.Results)
		maps.DeleteFunc(s.running, func(id string, _ time.Time) bool { return !s.record.Running[id] || !s.queued })
		for id := range s.record.Running {
			if s.running[id].IsZero() {
				s.running[id] = time.Now()
			}
			if s.queued {
				p.Running = append(p.Running, console.Running{ID: id, Since: s.running[id]})
			}
		}
	}
	p.Total = max(p.Total, a.header.Tests)
	return p
}

// ask learns which shards have a task. If squeue fails, nothing is learned.
func (a *array) ask(ctx context.Context) error {
	queue, err := a.slurm.queue(ctx)
	if a.asked = time.Now(); err != nil {
		return err
	}
	a.heard = a.asked
	for _, s := range a.shards {
		var reason string
		if reason, s.queued = queue[s.index]; reason != "" {
			a.sayOnce(reason, "waiting in Slurm's queue: "+reason)
		}
	}
	return nil
}

func (a *array) sayOnce(topic, text string) {
	if !a.said[topic] {
		a.said[topic] = true
		a.Console.Notice(text)
	}
}

// resubmit gives a task to each unfinished shard that has none.
func (a *array) resubmit() {
	allowed := defaultResubmits
	if n := a.Config.Cluster.Resubmits; n != nil {
		allowed = *n
	}
	var again []*shard
	for _, s := range a.shards {
		name := fmt.Sprintf("shard %d/%d", s.index, len(a.shards))
		switch {
		case s.over || s.queued:
		case s.submitted > allowed:
			s.over = true
			a.note(journal.Event{Problem: &result.Problem{
				Code:    result.ExitEnvironment,
				Message: fmt.Sprintf("%s did not finish in %s, and --resume would try again; %s", name, explain.Count(s.submitted, "submission"), s.output()),
			}})
		default:
			if again = append(again, s); s.submitted > 0 {
				a.note(journal.Event{Warning: name + " lost its task, and was submitted again"})
			}
		}
	}
	if len(again) > 0 {
		if err := a.submit(again); err != nil {
			a.note(journal.Event{Warning: err.Error()})
		}
	}
}

// note records an event. A journal that can't be written says so at the run's end.
func (a *array) note(e journal.Event) { _ = a.journal.Append(e) }

func (a *array) submit(shards []*shard) error {
	var indexes []int
	for _, s := range shards {
		indexes = append(indexes, s.index)
		s.submitted++
	}
	// An interrupt waits for sbatch, or its job could be queued after the scancel.
	id, err := a.slurm.submit(a.Hurry, a.Config.Cluster, a.dir, a.script, indexes)
	if a.changed, a.asked = time.Now(), time.Now(); err != nil {
		return err
	}
	for _, s := range shards {
		s.queued = true
	}
	a.Console.Notice(fmt.Sprintf("submitted job %s for shards %s", id, ranges(indexes)))
	return nil
}

// stop lets the tasks finish their journals, and then cancels what is left.
func (a *array) stop() {
	ctx, cancel := context.WithTimeout(a.Hurry, grace)
	defer cancel()
	if a.slurm.interrupt(ctx) == nil {
		for a.read(); slices.ContainsFunc(a.shards, (*shard).writing) && ctx.Err() == nil; a.read() {
			if pause(ctx); time.Since(a.asked) >= soonest {
				_ = a.ask(ctx) // the grace bounds this
			}
		}
	}
	ctx, cancel = context.WithTimeout(context.Background(), lastCall)
	defer cancel()
	if err := a.slurm.cancel(ctx); err != nil {
		a.note(journal.Event{Warning: fmt.Sprintf("tasks may still be on Slurm (%v); `scancel --name %s` ends them", err, a.slurm.name)})
	}
}

package run

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cordon-ci/cordon/internal/journal"
	"github.com/cordon-ci/cordon/internal/result"
	"github.com/cordon-ci/cordon/internal/schedule"
	"github.com/cordon-ci/cordon/internal/worker"
)

// tick is how often the loop looks at the GPUs and redraws the progress bar.
const tick = 100 * time.Millisecond

// lookahead bounds how far down the queue a round looks for a job that can start.
const lookahead = 256

// loop owns a run's state. Workers only send it their reports.
type loop struct {
	*session
	journal *journal.Writer
	record  *journal.Record

	entries []*entry
	byID    map[string]*entry
	urgent  []*job // attempts that settle earlier ones
	fresh   []*job
	running []*job // by slot
	reports chan report

	pool      *schedule.Pool
	bare      *schedule.Pool // the machine with nothing on it, and nothing lost
	gpus      []watchedGPU
	measuring atomic.Int32 // how many running jobs have a peak to measure; the samplers read it
	pidsMatch bool         // the driver's process ids are the ones that we see

	// stopped is why no new test may start. It only ever gets worse.
	stopped     error
	failures    int
	launched    int
	pace        pace
	budget      budget
	batchesLeft map[batchKey]int // that may still be lost to failures
	sawFailure  bool             // which ends --until-fail
}

type report struct {
	job *job
	worker.Report
}

// errEnough stops a run at --maxfail. Diagnoses go on.
var errEnough = errors.New("the run stopped at its limit of failures")

func newLoop(s *session) *loop {
	return &loop{
		session: s, byID: map[string]*entry{}, running: make([]*job, len(s.slots)),
		reports: make(chan report), batchesLeft: map[batchKey]int{},
	}
}

// run returns when every test has its verdict.
func (l *loop) run(ctx context.Context) {
	ticker := time.NewTicker(tick)
	defer ticker.Stop()
	samples, stopSampling := l.sample()
	defer stopSampling()
	for interrupt := ctx.Done(); l.dispatch(); {
		select {
		case r := <-l.reports:
			l.finish(r)
		case s := <-samples:
			l.measure(s)
		case <-ticker.C:
			l.listen()
			l.Console.Progress(l.progress())
		case <-interrupt:
			interrupt = nil
			l.fail(context.Cause(ctx))
		}
	}
	l.listen()
	l.concludeRest()
}

// emit is the only way in which anything becomes part of the run's record.
func (l *loop) emit(e journal.Event) {
	l.record.Apply(e)
	if err := l.journal.Append(e); err != nil {
		l.record.Apply(journal.Event{Problem: new(result.ProblemOf(err))})
		l.stop(err)
	}
}

// fail stops the run, and makes err decide its exit code.
func (l *loop) fail(err error) {
	l.emit(journal.Event{Problem: new(result.ProblemOf(err))})
	l.stop(err)
}

// stop ends the running jobs that why no longer allows.
func (l *loop) stop(why error) {
	if l.stopped == nil || errors.Is(l.stopped, errEnough) {
		l.stopped = why
	}
	for _, j := range l.running {
		if j != nil && !l.allowed(j) {
			j.cancel(l.stopped)
		}
	}
}

func (l *loop) allowed(j *job) bool {
	return l.stopped == nil || errors.Is(l.stopped, errEnough) && j.Purpose == result.Diagnose
}

// dispatch starts what can start, and reports whether anything is running.
func (l *loop) dispatch() bool {
	for {
		l.addRepeats()
		if l.stopped != nil {
			l.urgent, l.fresh = slices.DeleteFunc(l.urgent, func(j *job) bool { return !l.allowed(j) }), nil
		}
		l.surveyIdleGPUs()
		round := l.pool.Round()
		l.urgent = l.startSome(round, l.urgent)
		l.fresh = l.startSome(round, l.fresh)
		if slices.ContainsFunc(l.running, func(j *job) bool { return j != nil }) {
			return true
		}
		// An idle machine that can't take the first job never will.
		switch {
		case len(l.urgent) > 0:
			j := l.urgent[0]
			l.urgent = l.urgent[1:]
			l.refuse(j)
		case len(l.fresh) > 0:
			j := l.fresh[0]
			l.fresh = l.fresh[1:]
			l.refuse(j)
		default:
			return false
		}
	}
}

// startSome starts jobs from the head of the queue, and returns the rest of it.
func (l *loop) startSome(round *schedule.Round, queue []*job) []*job {
	var waiting []*job
	seen := 0
	for ; seen < len(queue) && len(waiting) < lookahead && !round.Over(); seen++ {
		j := queue[seen]
		if grant, ok := round.Take(l.need(j)); ok {
			l.start(j, grant)
		} else {
			waiting = append(waiting, j)
		}
		queue[seen] = nil
	}
	queue = queue[seen-len(waiting):]
	copy(queue, waiting)
	return queue
}

func (l *loop) start(j *job, grant schedule.Grant) {
	j.slot, j.grant, j.since = slices.Index(l.running, nil), grant, time.Now()
	for _, other := range l.running {
		if other != nil && slices.ContainsFunc(grant.GPUs, other.on) {
			j.crowded, other.crowded = true, true
		}
	}
	l.running[j.slot] = j
	l.launched++
	if !j.Batch {
		l.measuring.Add(1)
	}
	work := worker.Job{Conditions: j.Conditions, Log: l.logName(j)}
	for _, gpu := range grant.GPUs {
		work.GPUs = append(work.GPUs, l.machine.Devices[gpu].UUID)
	}
	for _, id := range j.After {
		work.Tests = append(work.Tests, l.byID[id].Test)
	}
	for _, u := range j.units {
		work.Tests = append(work.Tests, u.Test)
	}
	j.work = work
	var ctx context.Context
	ctx, j.cancel = context.WithCancelCause(context.Background())
	go func() { l.reports <- report{j, l.slots[j.slot].Run(ctx, work)} }()
	if !j.Batch && len(j.units[0].attempts) == 0 && !l.Config.Repeating() {
		l.emit(journal.Event{ID: j.units[0].ID, Started: true})
	}
}

// logName is unique in the run's folder, also after a resume.
func (l *loop) logName(j *job) string {
	name := "batch"
	if !j.Batch {
		name = fileName(j.units[0].Name)
	}
	if l.Config.Resume {
		return fmt.Sprintf("%d.%d-%s.log", l.launched, l.Started.UnixMilli(), name)
	}
	return fmt.Sprintf("%d-%s.log", l.launched, name)
}

// fileName makes any test's name fit to be part of a file's.
func fileName(name string) string {
	const longest = 80
	b := []byte(name[max(0, len(name)-longest):])
	for i, c := range b {
		if letter := 'a' <= c|0x20 && c|0x20 <= 'z'; !letter && (c < '0' || c > '9') && c != '.' {
			b[i] = '_'
		}
	}
	return string(b)
}

// closeSlots ends the processes that outlive a job.
func (l *loop) closeSlots() {
	var mu sync.Mutex
	var wg sync.WaitGroup
	for _, slot := range l.slots {
		wg.Go(func() {
			strays := slot.Close()
			mu.Lock()
			defer mu.Unlock()
			for _, s := range strays {
				l.emit(journal.Event{PossibleIncident: &s})
			}
		})
	}
	wg.Wait()
}

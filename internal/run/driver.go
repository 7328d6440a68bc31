package run

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/cordon-ci/cordon/internal/dispatch"
	"github.com/cordon-ci/cordon/internal/journal"
	"github.com/cordon-ci/cordon/internal/plan"
	"github.com/cordon-ci/cordon/internal/result"
	"github.com/cordon-ci/cordon/internal/worker"
)

// tick is how often the driver looks at the GPUs and redraws the progress bar.
const tick = 100 * time.Millisecond

// driver stands between the dispatcher and the world. It turns what happens to
// processes and GPUs into events, and carries out the orders that come back.
type driver struct {
	*session
	dispatcher *dispatch.Dispatcher
	journal    *recorder
	estimate   *estimate
	tests      int                 // in its plan
	keep       func(journal.Event) // what the dispatcher wants recorded

	running  []*process // by slot
	ended    chan report
	wanting  chan dispatch.Wants
	launched int

	servers  []*server
	relisted chan relisted
	stopping context.Context // ends when the run is interrupted
	hinted   bool            // it is too late to say that the run will be slow
}

// process is a job that is running.
type process struct {
	dispatch.Start
	since  time.Time
	cancel context.CancelCauseFunc
	offers chan *plan.Test // answers it when it wants another test
}

type report struct {
	slot int
	worker.Report
}

// drive returns when every test has its verdict. The events came before the first test.
func (d *driver) drive(ctx context.Context, early ...dispatch.Event) {
	ticker := time.NewTicker(tick)
	defer ticker.Stop()
	samples, stopSampling := d.monitor.sample()
	defer stopSampling()

	d.stopping, d.relisted, d.slotsBusy = ctx, make(chan relisted), true
	d.showProgress()
	d.handle(slices.Concat(d.monitor.brokenAtStart(), early, []dispatch.Event{dispatch.Begin{}})...)
	for interrupt := ctx.Done(); !d.dispatcher.Done(); {
		select {
		case r := <-d.ended:
			d.handle(d.finish(r)...)
		case r := <-d.relisted:
			d.handle(d.takeIn(r)...)
		case wants := <-d.wanting:
			d.handle(wants)
		case s := <-samples:
			d.handle(d.monitor.measure(s)...)
		case <-ticker.C:
			d.handle(d.monitor.xids()...)
			d.showProgress()
			d.hintEarly()
		case <-interrupt:
			interrupt = nil
			d.handle(dispatch.Stop{Why: context.Cause(ctx)})
		}
	}
	d.handle(d.monitor.xids()...)
}

// handle tells the dispatcher of events, and does what it says.
func (d *driver) handle(events ...dispatch.Event) {
	for _, order := range d.dispatcher.Handle(append(events, d.survey()...)...) {
		switch o := order.(type) {
		case dispatch.Start:
			d.start(o)
		case dispatch.Relist:
			d.relist(d.stopping, o.Relisting)
		case dispatch.Feed:
			d.running[o.Slot].feed(o.Test)
		case dispatch.Expect:
			d.spare(worker.Job{Tests: []*plan.Test{o.Like}, Conditions: o.Conditions, GPUs: d.uuidsOf(o.GPUs)}, o.Failures)
		case dispatch.Cancel:
			if p := d.running[o.Slot]; p != nil { // it may have ended in these very events
				p.cancel(o.Why)
			}
		case dispatch.Record:
			if o.Result != nil {
				d.endServersAfter(o.ID)
			}
			d.keep(o.Event)
		case dispatch.Notice:
			d.Console.Notice(o.Text)
		case dispatch.DeleteLog:
			os.Remove(filepath.Join(d.executor.Logs, o.Name))
		}
	}
	if err := d.journal.newError(); err != nil {
		d.handle(dispatch.Stop{Why: err})
	}
}

func (d *driver) record(e journal.Event) {
	if e.Result == nil {
		d.journal.add(e)
		return
	}
	d.markUnguarded(e.Result)
	d.noteLaunches(e.ID, e.Result)
	warnOfFindings(e.Result)
	offerRules(e.ID, e.Result)
	d.journal.add(e)
	d.estimate.count(e.ID, *e.Result)
	d.Console.Result(*d.journal.record.Result(e.ID))
}

func (p *process) feed(t *plan.Test) {
	if t != nil {
		p.Tests = append(p.Tests, t)
	}
	p.offers <- t
}

func (d *driver) start(o dispatch.Start) {
	d.endServersOf(o.Tests)
	ctx, cancel := context.WithCancelCause(context.Background())
	p := &process{Start: o, since: time.Now(), cancel: cancel, offers: make(chan *plan.Test, 1)}
	d.running[o.Slot] = p
	d.launched++
	job := worker.Job{
		Tests: slices.Clone(o.Tests), Conditions: o.Conditions,
		Enough: d.inTime(o.Enough), MaxFail: o.MaxFail, GPUs: d.uuidsOf(o.GPUs), Units: o.Units, Log: d.logName(o),
	}
	if o.Fed {
		job.More = func(took time.Duration, failed int) *plan.Test {
			d.wanting <- dispatch.Wants{Slot: o.Slot, Took: took, Failed: failed}
			return <-p.offers
		}
	}
	d.makeRoom(job)
	slot := d.slots[o.Slot]
	d.monitor.watch(o, slot.Owns)
	go func() { d.ended <- report{o.Slot, slot.Run(ctx, job)} }()
}

// inTime shortens a batch so that it ends, and its results count, before --run-timeout stops the run.
func (d *driver) inTime(enough time.Duration) time.Duration {
	if limit := d.Config.RunTimeout.Duration; limit > 0 {
		return min(enough, time.Until(d.Started.Add(limit))*2/3)
	}
	return enough
}

// finish returns the events that the end of a job amounts to.
func (d *driver) finish(r report) []dispatch.Event {
	p := d.running[r.slot]
	d.running[r.slot] = nil
	p.cancel(nil)
	d.keepServer(r.Server, p.Tests)
	// A job's Xid comes before its exit, and must be told while it counts as running.
	events := d.monitor.xids()
	if slices.ContainsFunc(r.Attempts, result.Attempt.Red) {
		events = append(events, d.monitor.afterFailure(r.slot)...)
	}
	job := d.monitor.unwatch(r.slot)
	for i := range r.Attempts {
		a := &r.Attempts[i]
		if a.PeakMemory = job.peak; a.Status != result.Passed && job.neighbours.Held > 0 {
			a.Neighbours = &job.neighbours
		}
	}
	return append(events, dispatch.JobEnded{
		Slot: r.slot, Attempts: r.Attempts, Suspect: r.Suspect, Orderly: r.Orderly, EndFailure: r.EndFailure, Strays: r.Strays, Warning: r.Warning, Err: r.Err,
	})
}

// logName is unique in the run's folder, also after a resume.
func (d *driver) logName(o dispatch.Start) string {
	name := journal.BatchLabel
	if len(o.Tests) == 1 && !o.Fed {
		name = journal.LogLabel(o.Tests[0].Name)
	}
	if d.Config.Resume {
		return fmt.Sprintf("%d.%d-%s.log", d.launched, d.Started.UnixMilli(), name)
	}
	return fmt.Sprintf("%d-%s.log", d.launched, name)
}

package run

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/cordon-ci/cordon/internal/journal"
	"github.com/cordon-ci/cordon/internal/result"
	"github.com/cordon-ci/cordon/internal/verdict"
	"github.com/cordon-ci/cordon/memcheck"
)

func problem(code result.ExitCode, message string) journal.Event {
	return journal.Event{Problem: &result.Problem{Code: code, Message: message}}
}

// finish takes a worker's report.
func (l *loop) finish(r report) {
	j := r.job
	l.listen() // while the job still counts as running: its Xid comes before its exit
	void := l.machineFault(j, slices.ContainsFunc(r.Attempts, result.Attempt.Red))
	j.cancel(nil)
	l.running[j.slot] = nil
	l.pool.Release(j.grant)
	if !j.Batch {
		l.measuring.Add(-1)
	}
	for i := range r.Attempts {
		a := &r.Attempts[i]
		a.Xids, a.Crowded, a.PeakMemory, a.Void = j.xids, j.crowded, j.peak, cmp.Or(void, a.Void)
		a.Solo = a.Solo && len(j.grant.GPUs) > 0
	}
	for _, s := range r.Strays {
		l.emit(journal.Event{PossibleIncident: &s})
	}
	if r.Warning != "" {
		l.emit(journal.Event{Warning: r.Warning})
	}
	if r.Err != nil {
		l.fail(r.Err)
	}
	switch {
	case j.Purpose == result.Probe:
		l.finishProbe(r)
	case j.Batch:
		l.finishBatch(r)
	default:
		l.advance(j.units[0], r.Attempts[0])
	}
}

func (l *loop) policy(u *unit) verdict.Policy {
	p := verdict.Policy{
		Retries: l.Config.Retries, ExpectFault: u.ExpectFault, SkipKernels: l.executor.Rules.SkipKernels,
		// Under memcheck, a finding would have named the kernel already.
		Diagnose: !l.Config.NoDiagnose && l.executor.HasGPUs && !u.GPU.None && u.Tool != "memcheck",
	}
	if l.executor.Sanitizer != nil {
		p.FaultTool = "memcheck"
	}
	return p
}

// standing returns the verdict on a unit that gets no more attempts.
func (l *loop) standing(u *unit) result.Result {
	r, _ := verdict.Decide(l.policy(u), u.attempts)
	return r
}

// advance adds an attempt to a unit, and either queues its next or settles it.
func (l *loop) advance(u *unit, a result.Attempt) {
	u.attempts = append(u.attempts, a)
	r, next := verdict.Decide(l.policy(u), u.attempts)
	if a.Purpose == result.Diagnose && next == nil {
		l.budget.learn(u, r)
	}
	if next != nil && next.Purpose == result.Diagnose {
		l.countFailure(u.entry)
		if a.Purpose != result.Diagnose && !l.budget.spend(u) {
			r.Diagnosis, next = "not run again under memcheck, as enough tests that failed in this way were", nil
		}
	}
	if next != nil {
		if j := (&job{units: []*unit{u}, Conditions: *next}); l.allowed(j) {
			l.emit(journal.Event{ID: u.ID, Attempt: &a})
			l.urgent = append(l.urgent, j)
			return
		}
	}
	l.settle(u, r)
}

// settle gives a unit its verdict.
func (l *loop) settle(u *unit, r result.Result) {
	u.units = slices.DeleteFunc(u.units, func(other *unit) bool { return other == u })
	if u.repeats == nil {
		l.conclude(u.entry, r)
		return
	}
	l.settleCopy(u, r)
}

// conclude gives a test its verdict, and releases those that waited for it.
func (l *loop) conclude(e *entry, r result.Result) {
	e.done, e.units = true, nil
	if r.Status == result.NotRun && r.Message == "" && l.stopped != nil {
		r.Message = l.stopped.Error()
	}
	for _, f := range r.Findings {
		if caution := memcheck.Caution(f); caution != "" && !slices.Contains(r.Warnings, caution) {
			r.Warnings = append(r.Warnings, caution)
		}
	}
	l.emit(journal.Event{ID: e.ID, Result: &r})
	l.pace.pass(e, r)
	l.Console.Result(*l.record.Result(e.ID))
	if l.record.Info.Fails(r.Status) {
		l.countFailure(e)
	}
	l.release(e, func(*entry) bool { return true })
}

// release lets some of the tests that wait for e stop waiting.
func (l *loop) release(e *entry, which func(*entry) bool) {
	var ready []*entry
	e.dependents = slices.DeleteFunc(e.dependents, func(d *entry) bool {
		if !which(d) {
			return false
		}
		if d.waiting--; d.waiting == 0 && !d.done && l.stopped == nil {
			ready = append(ready, d)
		}
		return true
	})
	if len(ready) > 0 {
		l.enqueue(ready)
	}
}

func (l *loop) countFailure(e *entry) {
	if e.failed {
		return
	}
	e.failed = true
	if l.failures++; l.failures == l.Config.MaxFail && l.stopped == nil && l.pace.done < len(l.entries) {
		l.Console.Notice(fmt.Sprintf("stopping after %d failed", l.failures))
		l.stop(errEnough)
	}
}

// concludeRest gives the tests that the run never finished what verdict it can.
func (l *loop) concludeRest() {
	for _, e := range l.entries {
		for len(e.units) > 0 && !e.done {
			l.settle(e.units[0], l.standing(e.units[0]))
		}
		switch {
		case e.done:
		case e.repeats != nil && e.repeats.started > 0:
			l.concludeRepeats(e)
		case l.stopped == nil:
			l.conclude(e, result.Result{Status: result.Error, Message: "it waits for tests that wait for it"})
		default:
			l.conclude(e, result.Result{Status: result.NotRun})
		}
	}
}

// discardLogs deletes the logs of attempts that no report will mention.
func (l *loop) discardLogs(attempts []result.Attempt) {
	for _, a := range attempts {
		if a.Log != "" {
			os.Remove(filepath.Join(l.executor.Logs, a.Log))
		}
	}
}

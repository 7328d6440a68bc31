package run

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/cordon-ci/cordon/internal/config"
	"github.com/cordon-ci/cordon/internal/journal"
	"github.com/cordon-ci/cordon/internal/plan"
	"github.com/cordon-ci/cordon/internal/result"
	"github.com/cordon-ci/cordon/internal/verdict"
	"github.com/cordon-ci/cordon/suites"
)

const (
	// batchWorth is the work that pays for one more process, beyond its start.
	batchWorth = 2 * time.Second
	// unknownLength is the guess for a test that has never been in a batch.
	unknownLength = 10 * time.Millisecond
	// maxStartup is the longest that a process waits for its context on a busy GPU.
	maxStartup = 5 * time.Second
	// maxBatch bounds the work that one failure throws away.
	maxBatch = 1000
	// maxWasted bounds how often it can do so to the same tests.
	maxWasted = 3
)

// batchKey is what tests must have in common to share a process.
type batchKey struct {
	program   suites.Program
	tool, env string
	gpu       config.GPURequest
	keepPools bool
}

func keyOf(t *plan.Test) batchKey {
	return batchKey{t.Case.Program, t.Tool, strings.Join(t.Env, "\x00"), t.GPU, t.KeepPools}
}

// group makes first jobs: one for each unit or, under --isolate batch, a few
// for each set that can share a process.
func (l *loop) group(units []*unit) (jobs []*job) {
	var keys []batchKey
	sets := map[batchKey][]*unit{}
	for _, u := range units {
		_, batches := u.Case.Program.(suites.Batcher)
		failedBefore := l.Config.FailedFirst && l.history.Failed[u.BaseID()]
		if !batches || l.Config.Isolate != "batch" || l.Config.Repeating() || u.ExpectFault || failedBefore {
			jobs = append(jobs, &job{units: []*unit{u}, Conditions: l.first()})
			continue
		}
		key := keyOf(u.Test)
		if sets[key] == nil {
			keys = append(keys, key)
		}
		sets[key] = append(sets[key], u)
	}
	for _, key := range keys {
		// Where most tests fail, batches only add work: after losing one for
		// every fourth test, give each test its own process.
		l.batchesLeft[key] += 1 + len(sets[key])/4
		for _, part := range l.divide(sets[key]) {
			jobs = append(jobs, l.batch(part, l.first())...)
		}
	}
	return jobs
}

// divide cuts units into runs of about equal length, as many as are worth it.
func (l *loop) divide(units []*unit) (parts [][]*unit) {
	// A test's time in its own process is mostly the wait for a context, which
	// varies. Only what is well beyond the usual can be work of its own.
	var alone []time.Duration
	for _, u := range units {
		alone = append(alone, l.history.Tests[u.ID].Duration.Duration())
	}
	slices.Sort(alone)
	usual := alone[len(alone)/2]
	length := func(u *unit) time.Duration {
		t := l.history.Tests[u.ID]
		if t.Batched != nil {
			return t.Length(true) + time.Millisecond
		}
		return max(t.Length(false)-min(2*usual, maxStartup), time.Duration(float64(unknownLength)*l.Config.Slowdown(u.Tool)))
	}
	var total time.Duration
	for _, u := range units {
		total += length(u)
	}
	each := total / min(time.Duration(len(l.slots)), total/(batchWorth+units[0].Source.Startup)+1)
	for len(units) > 0 {
		n := 0
		for sum := time.Duration(0); n < min(len(units), maxBatch) && sum <= each; n++ {
			sum += length(units[n])
		}
		parts, units = append(parts, units[:n:n]), units[n:]
	}
	return parts
}

// batch returns one job for the units, or one each if batching them has not paid.
func (l *loop) batch(units []*unit, c result.Conditions) (jobs []*job) {
	if c.Batch = len(units) > 1 && l.batchesLeft[keyOf(units[0].Test)] > 0 && units[0].wasted < maxWasted; c.Batch {
		return []*job{{units: units, Conditions: c}}
	}
	c.Solo = false
	for _, u := range units {
		jobs = append(jobs, &job{units: []*unit{u}, Conditions: c})
	}
	return jobs
}

// finishBatch clears a batch's tests if nothing at all went wrong. Otherwise it
// queues them again, in parts that close in on the cause.
func (l *loop) finishBatch(r report) {
	j, a := r.job, r.Attempts[max(r.Suspect, 0)]
	c, half := j.Conditions, len(j.units)/2
	failed := slices.ContainsFunc(r.Attempts, func(a result.Attempt) bool { return a.Status.Red() || a.Fault != "" })
	found := slices.ContainsFunc(a.Findings, func(f result.Finding) bool { return f.Fatal || !f.Excused() })
	l.noteBatch(j, a, r.Suspect < 0)
	var parts [][]*unit
	switch {
	case a.Void != "":
		l.batchesLeft[keyOf(j.units[0].Test)]--
		parts = [][]*unit{j.units}
	case a.Status == result.NotRun:
		return
	case failed && r.Suspect >= 0:
		l.batchesLeft[keyOf(j.units[0].Test)]--
		c.Solo, parts = false, [][]*unit{j.units[:r.Suspect], j.units[r.Suspect+1:]}
		a.After, a.Findings = ids(parts[0]), slices.DeleteFunc(a.Findings, func(f result.Finding) bool { return !f.Excused() })
		for _, u := range parts[0] {
			u.wasted++
		}
		l.advance(j.units[r.Suspect], a)
	case !failed && !found && a.Overflow && !c.AllReports:
		c.AllReports, parts = true, [][]*unit{j.units}
	case !failed && a.FaultXid() != 0 && j.crowded:
		c.Solo, parts = true, [][]*unit{j.units}
	case failed || found || a.FaultXid() != 0 || a.Unchecked != "":
		l.batchesLeft[keyOf(j.units[0].Test)]--
		c.Solo, parts = a.FaultXid() != 0, [][]*unit{j.units[:half], j.units[half:]}
	default:
		l.clearBatch(r)
	}
	for _, part := range parts {
		l.urgent = append(l.urgent, l.batch(part, c)...)
	}
}

func (l *loop) clearBatch(r report) {
	if findings := r.Attempts[0].Findings; len(findings) > 0 {
		l.emit(journal.Event{Unattributed: findings})
	}
	for i, u := range r.job.units {
		a := r.Attempts[i]
		a.Findings = nil
		l.advance(u, a)
	}
}

// noteBatch keeps the evidence of a shared process, in case no test shows it alone.
func (l *loop) noteBatch(j *job, a result.Attempt, noSuspect bool) {
	if a.Void != "" {
		return
	}
	s := verdict.PossibleIncident{Incident: result.Incident{Findings: result.Open(a.Findings), Log: a.Log}}
	for _, t := range j.work.Tests {
		s.Suspects = append(s.Suspects, t.ID)
	}
	switch {
	case len(s.Findings) > 0:
		s.Message = fmt.Sprintf("%s was found in a batch, and in none of its tests alone", s.Findings[0])
	case a.Fault != "" && len(a.Findings) == 0:
		s.Fault, s.Assert = true, a.Fault == result.AssertFault
		s.Message = fmt.Sprintf("a batch ended with %s, and none of its tests does alone", a.Fault)
	case noSuspect && a.Status.Red():
		s.Failure, s.Warning = true, !l.Config.FailFlaky
		s.Message = "a batch failed, and none of its tests does alone: " + strings.SplitN(a.Message, "\n", 2)[0]
	default:
		return
	}
	l.emit(journal.Event{PossibleIncident: &s})
}

// finishProbe tells a test whether it failed after the others of the probe.
func (l *loop) finishProbe(r report) {
	last := len(r.Attempts) - 1
	a := r.Attempts[last]
	l.noteBatch(r.job, a, false)
	if a.Findings = nil; a.Status.Red() && r.Suspect != last {
		a.Status, a.Message = result.Skipped, cmp.Or(a.Void, "the process did not get as far as this test, or failed after it")
	}
	l.advance(r.job.units[0], a)
}

func ids(units []*unit) (ids []string) {
	for _, u := range units {
		ids = append(ids, u.ID)
	}
	return ids
}

package dispatch

import (
	"slices"
	"time"

	"github.com/cordon-ci/cordon/internal/plan"
	"github.com/cordon-ci/cordon/internal/result"
	"github.com/cordon-ci/cordon/internal/verdict"
	"github.com/cordon-ci/cordon/suites"
)

// A process that can be fed takes its tests from the backlog one by one. Any other has
// to be told them all as it starts, and takes a portion.

const (
	// firstPortion is the most that a process takes while nothing is known of the pace. It is
	// as many tests as an incident's line to paste may name.
	firstPortion = 32
	// maxPortion bounds the work that one failure throws away.
	maxPortion = 1000
	// leastWork pays for a process's CUDA context several times over.
	leastWork = time.Second
)

// enough returns about how long a batch goes on. Its results count only once it has ended,
// so this is what an interrupt can lose.
func enough(t *plan.Test) time.Duration {
	const least, workPerStart = 10 * time.Second, 20
	return max(least, workPerStart*t.Source.Startup)
}

// canBeFed reports whether a process of such tests can ask for more as it goes. Ranks
// can't, since they must all run the same.
func canBeFed(t *plan.Test) bool {
	_, feeds := t.Case.Program.(suites.Feeder)
	return feeds && !t.Launcher.Used()
}

// needsHelp reports whether one more process would still find work once it had started.
func (b *backlog) needsHelp() bool {
	return b.done == 0 || b.waiting > b.feeding*b.testsIn(b.hungriest.Source.Startup)
}

// portion returns how many tests a process takes, of which share would be its fair part.
func (b *backlog) portion(share int) int {
	if b.done == 0 {
		return min(share, firstPortion)
	}
	t := b.hungriest.Test
	return max(1, min(max(share, b.testsIn(leastWork+t.Source.Startup)), b.testsIn(enough(t)), maxPortion))
}

// next removes the one test that the job is to run next, if any is left.
func (b *backlog) next(j *job) []*instance {
	if long := b.takeLong(); len(long) > 0 {
		return long
	}
	return b.take(j, 1)
}

// takeFirst gives a job that is about to start its first tests from its backlog.
func (d *Dispatcher) takeFirst(j *job) {
	b, t := j.backlog, j.backlog.hungriest
	switch b.running++; {
	case !d.batches.pays(t.test):
		j.instances = b.next(j)
	case canBeFed(t.Test):
		j.instances, j.fed = b.next(j), true
		b.feeding++
	default:
		slots := t.AtOnce(d.options.Slots)
		n := b.portion((d.queue.backlogged() + slots - 1) / slots)
		j.instances = slices.Concat(b.takeLong(), b.take(j, n))
		slices.SortFunc(j.instances, func(x, y *instance) int { return x.place - y.place })
	}
	if !j.fed {
		b.release(j)
	}
	j.Changes.Put(result.Batch, j.fed || len(j.instances) > 1)
}

// feed answers a process that wants another test.
func (d *Dispatcher) feed(e Wants) {
	j, answer := d.running[e.Slot], Feed{Slot: e.Slot}
	if e.Took > 0 {
		j.backlog.count(e.Took)
	}
	if d.stopped == nil && j.void == "" {
		for _, in := range j.backlog.next(j) {
			j.instances, j.process, answer.Test = append(j.instances, in), append(j.process, in.test), in.Test
		}
	}
	d.order(answer)
	j.backlog.failures, j.failures = j.backlog.failures+e.Failed-j.failures, e.Failed
	d.expectReruns(j)
}

// expectReruns has a process get ready for each test of a job's backlog that has failed,
// and for a few before any has. Their reruns then need not wait for a slow start.
func (d *Dispatcher) expectReruns(j *job) {
	const beforeAny = 2
	b, t := j.backlog, j.process[0].Test
	slots := t.AtOnce(d.options.Slots)
	if failures := min(max(beforeAny, b.failures), slots); slots > 1 && failures > b.expected {
		b.expected = failures
		d.order(Expect{Failures: failures, Like: t, Conditions: j.Conditions, GPUs: j.grant.GPUs})
	}
}

// leaveBacklog notes the end of a job that took its tests from one.
func (d *Dispatcher) leaveBacklog(j *job, e JobEnded) {
	b := j.backlog
	// Tests that fault come in rows, as the cases of one function do. Each would cost
	// some process all that it had done, and then a slow start.
	if s := b.ownedBy(j); s != nil && e.Suspect >= 0 && !e.Orderly {
		for _, in := range b.takeFrom(&s.tests, d.options.Slots) {
			d.follow(jobFor(in, d.options.First(in.Test)))
		}
	}
	b.running--
	if b.release(j); j.fed {
		b.feeding--
		return
	}
	for _, a := range e.Attempts {
		if a.Status.Ran() {
			b.count(a.Duration.Duration())
		}
	}
}

// failuresLeft returns after how many failures a shared process may end, because
// --maxfail will then most likely stop the run. It is 0 if the process must go on.
func (d *Dispatcher) failuresLeft(j *job) int {
	// A file that is cut for a failure that doesn't stand would part its tests for nothing.
	mayBeCleared := func(in *instance) bool {
		r, next := verdict.Decide(d.options.Policy(in.Test), []result.Attempt{{Conditions: j.Conditions, Status: result.Failed}})
		return !r.Status.Red() || next != nil
	}
	if d.options.MaxFail == 0 || !j.shared() || j.Purpose != result.First || j.FollowsOthers() && slices.ContainsFunc(j.instances, mayBeCleared) {
		return 0
	}
	return d.options.MaxFail - d.failures
}

package dispatch

import (
	"errors"
	"fmt"
	"iter"
	"slices"

	"github.com/cordon-ci/cordon/internal/history"
	"github.com/cordon-ci/cordon/internal/journal"
	"github.com/cordon-ci/cordon/internal/plan"
	"github.com/cordon-ci/cordon/internal/result"
	"github.com/cordon-ci/cordon/internal/schedule"
	"github.com/cordon-ci/cordon/internal/verdict"
)

// Options say how a run goes about its tests.
type Options struct {
	Slots   int
	GPUs    []GPU
	History *history.History // steers the order, and the room kept on a GPU

	FailedFirst bool
	FailFlaky   bool
	MaxFail     int // 0 for no limit
	Repeat      int // 0 for once or, with UntilFail, for no limit
	UntilFail   bool
	// OwnConnections is set if the user has chosen the number of connections to the GPU.
	OwnConnections bool

	// First returns the conditions of the first attempt at a test.
	First func(*plan.Test) result.Conditions
	// Policy returns the rules by which a test is judged.
	Policy func(*plan.Test) verdict.Policy
}

func (o *Options) repeating() bool { return o.Repeat > 1 || o.UntilFail }

// Dispatcher owns the state of one run.
type Dispatcher struct {
	options  *Options
	tests    []*test
	byID     map[string]*test
	unjudged int   // how many tests have no verdict yet
	failures int   // how many count towards --maxfail
	stopped  error // why no new test may start; it only ever gets worse

	queue   queue
	running []*job // by slot
	machine *machine

	waits     *dependencies
	batches   *batcher
	companies companies
	repeats   *repeater
	diagnoses budget
	guesses   streamGuesses

	orders []Order // the answer to the events being handled
}

// errMaxFail stops a run at --maxfail. Diagnoses go on.
var errMaxFail = errors.New("the run stopped at its limit of failures")

// New returns the dispatcher for a plan. Earlier tells what the run knew of a
// test before it was resumed, which in a new run is the zero Result.
func New(o Options, planned []*plan.Test, earlier func(id string) *result.Result) *Dispatcher {
	d := &Dispatcher{
		options: &o, byID: make(map[string]*test, len(planned)), running: make([]*job, o.Slots),
		machine: newMachine(o.Slots, o.GPUs), batches: newBatcher(&o), guesses: streamGuesses{}, companies: companies{},
	}
	for i, p := range planned {
		r := earlier(p.ID)
		t := &test{Test: p, place: i, status: r.Status, earlierFailures: verdict.Failures(r.Attempts)}
		d.tests, d.byID[p.ID] = append(d.tests, t), t
	}
	reopenFixtures(d.tests, d.byID)
	for range d.Unjudged() {
		d.unjudged++
	}
	d.repeats = newRepeater(&o, d.tests)
	d.waits = newDependencies(d.tests, d.byID, d.repeats.endless)
	return d
}

// Unjudged yields the tests that have no verdict yet.
func (d *Dispatcher) Unjudged() iter.Seq[*plan.Test] {
	return func(yield func(*plan.Test) bool) {
		for _, t := range d.tests {
			if !t.judged() && !yield(t.Test) {
				return
			}
		}
	}
}

// Done reports whether every test has its verdict, and no job is running.
func (d *Dispatcher) Done() bool { return d.unjudged == 0 && d.idle() }

// Stopped reports whether the run was cut short.
func (d *Dispatcher) Stopped() bool { return d.stopped != nil }

// Handle takes in events, and returns what is to be done about them.
// Afterwards either some job is running, or the run is done.
func (d *Dispatcher) Handle(events ...Event) []Order {
	for _, e := range events {
		switch e := e.(type) {
		case Begin:
			d.admit(d.waits.free(d.tests))
		case JobEnded:
			d.endJob(e)
		case Relisted:
			d.endRelisting(e)
		case Wants:
			d.feed(e)
		case Xid:
			if possible, ok := d.blame(e); ok {
				d.record(journal.Event{PossibleIncident: &possible})
			}
		case HardwareError:
			d.record(journal.Event{Warning: d.machine.excuse(e, d.jobsOn(e.GPU))})
		case GPULost:
			d.loseGPU(e)
		case ForeignMemory:
			d.machine.setForeign(e)
		case Stop:
			d.fail(e.Why)
		}
	}
	if d.startJobs(); d.idle() {
		d.concludeRest()
	}
	orders := d.orders
	d.orders = nil
	return orders
}

func (d *Dispatcher) order(o Order) { d.orders = append(d.orders, o) }

func (d *Dispatcher) record(e journal.Event) { d.order(Record{e}) }

func (d *Dispatcher) idle() bool {
	return len(d.waits.relisting) == 0 && !slices.ContainsFunc(d.running, func(j *job) bool { return j != nil })
}

func (d *Dispatcher) jobsOn(gpu int) (jobs []*job) {
	for _, j := range d.running {
		if j != nil && slices.Contains(j.grant.GPUs, gpu) {
			jobs = append(jobs, j)
		}
	}
	return jobs
}

// startJobs starts all that can start. If nothing runs afterwards, nothing is queued.
func (d *Dispatcher) startJobs() {
	for {
		if d.stopped == nil {
			d.queueCopies()
		} else {
			d.queue.keep(d.allowed)
		}
		d.queue.take(d.machine.pool.Round(), d.need, d.start)
		if !d.idle() {
			return
		}
		// An idle machine that can't take the first job never will.
		j := d.queue.pop()
		if j == nil {
			return
		}
		d.refuse(j)
	}
}

func (d *Dispatcher) need(j *job) schedule.Need {
	n := d.machine.need(j, d.options.History)
	if j.company = d.companyOf(j); j.company != nil {
		if n.Locks = j.company.locks; j.company.serial {
			n.Slots = d.options.Slots
		}
	}
	switch folder := folderLock(j); {
	case folder == "" || j.Changes.Has(result.SharedFolder):
	case j.Purpose == result.First:
		n.Locks = append(slices.Clip(n.Locks), folder)
	default: // Other entries may have that folder too, and what changes there must be this job's doing.
		n.Slots = d.options.Slots
	}
	// Where the user allows for failures that come and go, the GPU may be why.
	if in := j.instances[0]; in.Retries > 0 && j.HasOwnTool() {
		n = d.machine.elsewhere(n, in.attempts)
	}
	return n
}

// follow queues jobs that settle earlier attempts.
func (d *Dispatcher) follow(jobs ...*job) {
	for _, j := range jobs {
		switch j.company = d.companyOf(j); {
		case !j.inCompany():
			d.queue.followUps = append(d.queue.followUps, j)
		case !j.company.join(j):
			d.queue.gathering = append(d.queue.gathering, j)
		}
	}
}

// fill settles which tests the job's process runs.
func (d *Dispatcher) fill(j *job) {
	if j.backlog != nil {
		d.takeFirst(j)
	}
	if j.inCompany() {
		j.company.withdraw(j)
		j.process = j.company.process(j)
	} else {
		for _, in := range j.instances {
			j.process = append(j.process, in.test)
		}
	}
	j.partial = j.company != nil && (j.Changes.Has(result.Batch) || !j.company.isWhole(j.process))
}

func (d *Dispatcher) start(j *job, grant schedule.Grant) {
	d.fill(j)
	for _, gpu := range grant.GPUs {
		for _, neighbour := range d.jobsOn(gpu) {
			j.meet(neighbour, d.options.GPUs[gpu])
			neighbour.meet(j, d.options.GPUs[gpu])
		}
	}
	d.meetInFolder(j)
	j.slot, j.grant = slices.Index(d.running, nil), grant
	d.running[j.slot] = j

	if d.guessesOneStream(j) {
		j.Changes = j.Changes.With(result.GuessedOneStream)
	}
	start := Start{Slot: j.slot, Conditions: j.Conditions, GPUs: grant.GPUs, Units: grant.Units, Own: ids(j.instances)}
	for _, t := range j.process {
		start.Tests = append(start.Tests, t.Test)
	}
	if t := j.process[0]; t.Tool != "" && j.ToolFor(t.Test.Test) == t.Tool && len(t.ToolArgs) > 0 {
		start.ToolArgs, start.Needs = t.ToolArgs, j.Needs.With(result.NeedsNewProcess) // a parent's tool has its options already
	}
	if j.fed {
		start.Fed, start.Enough = true, enough(j.process[0].Test)
	}
	start.MaxFail = d.failuresLeft(j)
	d.order(start)
	if first := j.instances[0]; !j.shared() && len(first.attempts) == 0 && !d.options.repeating() {
		d.record(journal.Event{ID: first.ID, Started: true})
	}
}

func (d *Dispatcher) loseGPU(e GPULost) {
	why, news := d.machine.lose(e)
	if !news {
		return
	}
	d.order(Notice{why})
	d.record(journal.Event{Warning: why})
	for _, j := range d.jobsOn(e.GPU) {
		j.void = why
		d.order(Cancel{j.slot, errors.New(why)})
	}
	if d.machine.lost() == len(d.options.GPUs) {
		d.fail(errors.New("no GPU is left to run on"))
	}
}

// fail stops the run, and makes err decide its exit code.
func (d *Dispatcher) fail(err error) {
	d.record(journal.Event{Problem: new(result.ProblemOf(err))})
	d.stop(err)
}

// stop ends the running jobs that why no longer allows.
func (d *Dispatcher) stop(why error) {
	if d.stopped == nil || errors.Is(d.stopped, errMaxFail) {
		d.stopped = why
	}
	d.repeats.stop()
	for _, j := range d.running {
		if j != nil && !d.allowed(j) {
			d.order(Cancel{j.slot, d.stopped})
		}
	}
}

func (d *Dispatcher) allowed(j *job) bool {
	return d.stopped == nil || errors.Is(d.stopped, errMaxFail) && j.Purpose == result.Diagnose
}

// countFailure counts a test towards --maxfail, once.
func (d *Dispatcher) countFailure(t *test) {
	if t.counted {
		return
	}
	t.counted = true
	if d.failures++; d.failures == d.options.MaxFail && d.stopped == nil && d.unjudged > 0 {
		d.order(Notice{fmt.Sprintf("stopping after %d failed", d.failures)})
		d.stop(errMaxFail)
	}
}

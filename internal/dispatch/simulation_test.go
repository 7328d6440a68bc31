package dispatch

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/cordon-ci/cordon/internal/journal"
	"github.com/cordon-ci/cordon/internal/plan"
	"github.com/cordon-ci/cordon/internal/result"
)

// simulation plays the world's part for a dispatcher: it makes up how each
// process ends, and notes every order that breaks a rule.
type simulation struct {
	scenario
	record  *journal.Record
	now     time.Time
	wrongs  []string
	trace   []string
	blemish string // the first finding or fault that must keep the run red

	// Of the current try, which a resume begins anew:
	running   map[int]Start
	cancelled map[int]bool
	lost      map[int]bool
	unjudged  map[string]bool
	stopped   bool
}

// maxSteps is many times what the longest sensible run of a scenario takes.
const maxSteps = 20_000

func simulate(sc scenario) *simulation {
	s := &simulation{scenario: sc, record: journal.NewRecord("", journal.Header{Repeating: sc.options.repeating()})}
	s.record.Gates.AllowSkipped = true
	for _, t := range sc.tests {
		s.record.Apply(journal.Event{Test: &t.Test})
	}
	for s.try(); s.stopped && s.chance(0.7); s.try() {
		s.record.Apply(journal.Event{Resumed: &result.Info{}})
	}
	run := s.record.Report()
	if s.blemish != "" && run.ExitCode == result.ExitOK {
		s.wrong("the run is green in spite of %s", s.blemish)
	}
	return s
}

func (s *simulation) wrong(format string, args ...any) {
	s.wrongs = append(s.wrongs, fmt.Sprintf(format, args...))
}

// try runs a new dispatcher to its end, or until cordon is killed.
func (s *simulation) try() {
	d := New(s.options, s.tests, s.record.Result)
	s.running, s.cancelled, s.lost, s.unjudged, s.stopped = map[int]Start{}, map[int]bool{}, map[int]bool{}, map[string]bool{}, false
	for t := range d.Unjudged() {
		s.unjudged[t.ID] = true
	}
	s.handle(d, Begin{})
	for step := 0; !d.Done(); step++ {
		switch {
		case len(s.running) == 0:
			s.wrong("nothing runs, and the run is not done")
			return
		case step == maxSteps:
			s.wrong("the run does not end")
			return
		case s.chance(s.mishaps / 4):
			s.stopped = true // by SIGKILL
			return
		case s.options.UntilFail && step == 200:
			s.stopped = true
			s.handle(d, Stop{errInterrupt})
		default:
			s.handle(d, s.nextEvents()...)
		}
	}
	if len(s.unjudged)+len(s.running) > 0 {
		s.wrong("the run is done with %d jobs running, and no verdict on %v", len(s.running), s.unjudged)
	}
	s.record.Apply(journal.Event{Ended: new(result.Seconds(1))})
}

var errInterrupt = result.Problemf(result.ExitInterrupted, "interrupted")

func (s *simulation) nextEvents() []Event {
	gpus := len(s.options.GPUs)
	switch {
	case s.chance(s.mishaps):
		s.stopped = true
		return []Event{Stop{errInterrupt}}
	case gpus > 0 && s.chance(3*s.mishaps):
		gpu := s.IntN(gpus)
		e := pick[Event](s.Rand, GPULost{gpu, "it broke"}, HardwareError{gpu, 94}, ForeignMemory{GPU: gpu, Bytes: s.Int64N(gpuMemory)})
		_, lost := e.(GPULost)
		s.lost[gpu] = s.lost[gpu] || lost
		return []Event{e}
	}
	slot := pick(s.Rand, slices.Sorted(maps.Keys(s.running))...)
	if s.running[slot].Fed && s.chance(0.8) {
		return []Event{Wants{Slot: slot, Took: time.Duration(s.IntN(3)) * time.Second}}
	}
	return s.end(slot)
}

// end makes up the end of the job in a slot.
func (s *simulation) end(slot int) (events []Event) {
	job, cancelled := s.running[slot], s.cancelled[slot]
	delete(s.running, slot)
	delete(s.cancelled, slot)
	s.now = s.now.Add(time.Second)
	if s.habit != 0 {
		defer func(r *rand.Rand) { s.Rand = r }(s.Rand)
		s.Rand = rand.New(rand.NewPCG(s.habit, uint64(slices.Index(s.tests, job.Tests[0]))))
	}
	e := JobEnded{Slot: slot, Suspect: -1}
	a := result.Attempt{Conditions: job.Conditions, Status: result.Passed, Start: s.now}
	culprit, tool := s.IntN(len(job.Tests)), job.ToolFor(job.Tests[0].Test)
	counts := job.Purpose != result.Diagnose && !slices.ContainsFunc(job.GPUs, func(gpu int) bool { return s.lost[gpu] })

	if tool != "" && s.chance(s.trouble) {
		f := result.Finding{Kind: "leak", Kernel: "k", Signature: pick(s.Rand, "one", "another"), Fatal: s.chance(0.5)}
		if s.chance(0.3) {
			f.Signature, f.SuppressedBy = "noise", "a rule"
		} else if counts {
			s.blemish = "a finding in " + job.Tests[0].ID
		}
		a.Findings = []result.Finding{f}
	}
	if job.Changes.Has("guard") {
		a.Screening = &result.Screening{Loaded: true, SeveralStreams: s.chance(0.2), Hindered: s.chance(s.trouble / 2)}
		if s.chance(s.trouble) {
			a.Screening.Trips = []result.Trip{{Kind: pick(s.Rand, result.TripFault, result.TripDamage, result.TripFailedLaunch)}}
		}
	}
	if len(job.GPUs) > 0 && tool == "" && s.chance(s.trouble/2) {
		events = append(events, Xid{job.GPUs[0], 31})
		if counts && !job.Tests[0].ExpectFault && a.Screening == nil { // which may be the guard's fault
			s.blemish = "an Xid from " + job.Tests[0].ID
		}
	}
	switch {
	case cancelled && s.chance(0.9): // or else it had just ended by itself
		a.Status = result.NotRun
	case len(a.Findings) == 0 && s.chance(s.trouble/4):
		a.Status, a.Void = result.NotRun, "its keeper died"
	case tool != "" && s.chance(s.trouble/2):
		a.Unchecked = "the report is not whole"
		a.Signs.Put(result.Overflow, s.chance(0.5))
	case s.chance(s.mishaps / 4):
		a.Status, e.Err, s.stopped = result.NotRun, errors.New("the disk is full"), true
	}
	e.Attempts = slices.Repeat([]result.Attempt{a}, len(job.Tests))
	for i := range e.Attempts {
		e.Attempts[i].Findings = slices.Clone(a.Findings)
	}
	if own := &e.Attempts[culprit]; a.Status == result.Passed && s.chance(s.trouble) {
		own.Status = pick(s.Rand, result.Failed, result.Crashed, result.Timeout, result.Error, result.Skipped, result.XFailed)
		if own.Status.Red() {
			own.Complaints.Put(result.OutOfMemory, s.chance(0.2))
			own.Fault = pick(s.Rand, "", "", "cudaErrorIllegalAddress")
			e.Suspect = pick(s.Rand, culprit, culprit, -1)
		}
	}
	if (len(job.Tests) > 1 || job.Fed) && a.Status == result.Passed && e.Suspect < 0 {
		s.goOn(job, &e)
	}
	return append(events, e)
}

// goOn may turn a shared process into one that came to an orderly end, with any
// number of ordinary failures, and with tests left for another.
func (s *simulation) goOn(job Start, e *JobEnded) {
	if slices.ContainsFunc(e.Attempts, func(a result.Attempt) bool { return a.Status.Red() }) {
		return
	}
	if e.Orderly = true; s.chance(s.trouble / 4) {
		e.EndFailure = "a teardown failed"
	}
	end, failing := len(e.Attempts), pick(s.Rand, 0, s.trouble, 2*s.trouble)
	if job.MaxFail > 0 && s.chance(0.2) {
		end = 1 + s.IntN(end)
	}
	for i := range e.Attempts {
		if a := &e.Attempts[i]; i >= end {
			a.Status = result.NotRun
		} else if s.chance(failing) {
			a.Status, a.Message = result.Failed, pick(s.Rand, "", "", "", "", "in another way")
		}
	}
}

func (s *simulation) handle(d *Dispatcher, events ...Event) {
	for _, e := range events {
		s.trace = append(s.trace, describe(e))
	}
	for _, order := range d.Handle(events...) {
		s.trace = append(s.trace, "    "+describe(order))
		switch o := order.(type) {
		case Start:
			s.checkOrder(o)
			s.checkRoom(o)
			s.running[o.Slot] = o
		case Feed:
			job := s.running[o.Slot]
			if o.Test != nil {
				s.checkOrder(Start{Tests: []*plan.Test{o.Test}, Own: []string{o.Test.ID}})
				job.Tests = append(job.Tests, o.Test)
			}
			s.running[o.Slot] = job
		case Cancel:
			if _, ok := s.running[o.Slot]; ok {
				s.cancelled[o.Slot] = true
			}
		case Record:
			if o.Result != nil && !s.unjudged[o.ID] {
				s.wrong("%s gets a second verdict", o.ID)
			} else if o.Result != nil {
				delete(s.unjudged, o.ID)
				s.checkVerdict(o.ID, o.Result)
			}
			s.record.Apply(o.Event)
		}
	}
}

// checkVerdict holds that no failure stands on the word of a batch, and that a run
// in which nothing happens to the machine leaves no test waiting.
func (s *simulation) checkVerdict(id string, r *result.Result) {
	confirmed := func(a result.Attempt) bool { return !a.Changes.Has(result.Batch) }
	if r.Status == result.Failed && r.Repeats == nil && !slices.ContainsFunc(r.Attempts, confirmed) {
		s.wrong("%s fails with no confirmation", id)
	}
	if r.Status == result.Error && len(r.Attempts) == 0 && r.Message != "" && s.mishaps == 0 {
		s.wrong("%s never runs: %s", id, r.Message)
	}
}

// checkOrder holds that a job starts only once what it comes after is over.
func (s *simulation) checkOrder(job Start) {
	if s.stopped {
		s.wrong("a job starts after the run was stopped")
	}
	for _, t := range job.Tests {
		if !s.unjudged[t.ID] && slices.Contains(job.Own, t.ID) {
			s.wrong("%s starts after its verdict", t.ID)
		}
		for _, before := range members(t.After) {
			if s.unjudged[before.ID] && (!s.options.UntilFail || t.Fixture || before.Fixture) {
				s.wrong("%s starts before %s has ended", t.ID, before.ID)
			}
		}
		for _, fixture := range members(t.Requires) {
			if status := s.record.Result(fixture.ID).Status; status.Red() || status == result.NotRun {
				s.wrong("%s starts though its fixture %s is %s", t.ID, fixture.ID, status)
			}
		}
	}
}

func members(sets []*plan.Set) (tests []*plan.Test) {
	for _, set := range sets {
		tests = append(tests, set.Tests...)
	}
	return tests
}

// checkRoom holds that no slot, lock or GPU is given out beyond what there is.
func (s *simulation) checkRoom(job Start) {
	if _, taken := s.running[job.Slot]; taken || job.Slot >= s.options.Slots {
		s.wrong("slot %d is not free", job.Slot)
	}
	t := job.Tests[0]
	if want := t.GPU.Count; want > 0 && len(slices.Compact(slices.Sorted(slices.Values(job.GPUs)))) != want {
		s.wrong("%s asks for %d GPUs, and gets %v", t.ID, want, job.GPUs)
	}
	if limit := t.Source.Group.Jobs; limit > 0 && len(s.running) >= limit {
		s.wrong("a suite of %d jobs gets one more", limit)
	}
	slots := s.slotsOf(job)
	for _, other := range s.running {
		slots += s.slotsOf(other)
		if slices.ContainsFunc(locksOf(job), func(lock string) bool { return slices.Contains(locksOf(other), lock) }) {
			s.wrong("%s and %s hold one lock", t.ID, other.Tests[0].ID)
		}
		if t.SharedFile != nil && t.SharedFile == other.Tests[0].SharedFile {
			s.wrong("%s and %s are of one file", t.ID, other.Tests[0].ID)
		}
	}
	if slots > s.options.Slots {
		s.wrong("%d of %d slots are in use", slots, s.options.Slots)
	}
	for _, gpu := range job.GPUs {
		there := append(slices.DeleteFunc(slices.Collect(maps.Values(s.running)), func(j Start) bool { return !slices.Contains(j.GPUs, gpu) }), job)
		var memory int64
		alone := s.options.GPUs[gpu].Exclusive
		for _, j := range there {
			request := j.Tests[0].GPU
			memory += max(request.Memory, int64(request.Share*gpuMemory))
			alone = alone || !j.Changes.Has(result.SharedGPU) || request.Whole || j.Tests[0].ExpectFault
		}
		if s.lost[gpu] || memory > gpuMemory || alone && len(there) > 1 {
			s.wrong("GPU %d (lost: %t) has %d jobs that ask for %d bytes (one alone: %t)", gpu, s.lost[gpu], len(there), memory, alone)
		}
	}
}

func (s *simulation) slotsOf(job Start) int {
	switch needs := job.Tests[0].Case.Needs; {
	case slices.ContainsFunc(job.Tests, func(t *plan.Test) bool { return t.Serial }):
		return s.options.Slots
	case needs == nil:
		return 1
	default:
		return min(max(1, needs.Processors), s.options.Slots)
	}
}

func locksOf(job Start) (locks []string) {
	for _, t := range job.Tests {
		locks = append(locks, t.Locks...)
	}
	return locks
}

// describe puts an event or an order in a line.
func describe(v any) string {
	switch v := v.(type) {
	case Start:
		var ids []string
		for _, t := range v.Tests {
			ids = append(ids, t.ID)
		}
		return fmt.Sprintf("Start %v in slot %d on GPUs %v: %s of %v with %v", ids, v.Slot, v.GPUs, v.Purpose, v.Own, v.Changes)
	case JobEnded:
		a := v.Attempts[max(0, v.Suspect)]
		return fmt.Sprintf("JobEnded in slot %d: %s, suspect %d, findings %v %s", v.Slot, a.Status, v.Suspect, a.Findings, a.Void)
	case Record:
		switch {
		case v.Result != nil:
			return fmt.Sprintf("Record that %s is %s", v.ID, v.Result.Status)
		case v.PossibleIncident != nil:
			return fmt.Sprintf("Record a possible incident among %v", v.PossibleIncident.Suspects)
		}
		return "Record " + v.ID
	}
	return fmt.Sprintf("%T%+v", v, v)
}

func pick[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

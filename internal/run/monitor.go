package run

import (
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/cordon-ci/cordon/internal/dispatch"
	"github.com/cordon-ci/cordon/internal/gpu"
	"github.com/cordon-ci/cordon/internal/result"
)

// monitor watches the GPUs through NVML, and turns what it sees into events.
type monitor struct {
	machine   *gpu.Machine
	surveys   []survey         // by GPU
	jobs      map[int]*watched // by slot
	measuring atomic.Int32     // how many jobs are running; the samplers read it
	pidsMatch bool             // the driver's process ids are the ones that we see
}

// watched is a running job, as the monitor knows it.
type watched struct {
	gpus  []int
	since time.Time
	owns  func(pid int) bool
	peak  int64 // the most GPU memory that it was seen to hold
	// neighbours is the most that other jobs were seen to hold of one of its GPUs.
	neighbours result.HeldMemory
}

func newMonitor(machine *gpu.Machine) *monitor {
	return &monitor{machine: machine, surveys: make([]survey, len(machine.Devices)), jobs: map[int]*watched{}}
}

func (m *monitor) watch(job dispatch.Start, owns func(pid int) bool) {
	m.jobs[job.Slot] = &watched{gpus: job.GPUs, since: time.Now(), owns: owns}
	m.measuring.Add(1)
}

// unwatch returns what was seen of the slot's job.
func (m *monitor) unwatch(slot int) *watched {
	job := m.jobs[slot]
	delete(m.jobs, slot)
	m.measuring.Add(-1)
	return job
}

func (m *monitor) jobsOn(gpu int) (jobs []*watched) {
	for _, job := range m.jobs {
		if slices.Contains(job.gpus, gpu) {
			jobs = append(jobs, job)
		}
	}
	return jobs
}

// xids returns the Xids since the last call. It is called whenever a job ends,
// and jobs only start in between, so their cause is among those running.
func (m *monitor) xids() (events []dispatch.Event) {
	for _, e := range m.machine.Events() {
		switch e.Kind() {
		case gpu.Broken:
			events = append(events, dispatch.GPULost{GPU: e.Device, Why: fmt.Sprintf("hardware error Xid %d", e.Xid)})
		case gpu.Contained:
			events = append(events, dispatch.HardwareError{GPU: e.Device, Code: e.Xid})
		case gpu.Program:
			events = append(events, dispatch.Xid{GPU: e.Device, Code: e.Xid})
		}
	}
	return events
}

// brokenAtStart passes over the Xids that came before the first test, which are
// not the run's to judge. But a broken GPU stays broken.
func (m *monitor) brokenAtStart() []dispatch.Event {
	return slices.DeleteFunc(m.xids(), func(e dispatch.Event) bool {
		_, lost := e.(dispatch.GPULost)
		return !lost
	})
}

// afterFailure finds out whether the GPUs of a job that has just ended still answer, and
// what its neighbours hold of them.
func (m *monitor) afterFailure(slot int) (events []dispatch.Event) {
	job := m.jobs[slot]
	for _, i := range job.gpus {
		switch u, err := m.machine.Usage(i); {
		case errors.Is(err, gpu.ErrLost):
			events = append(events, dispatch.GPULost{GPU: i, Why: err.Error()})
		case err == nil:
			m.noteNeighbours(job, i, u, 0)
		}
	}
	return events
}

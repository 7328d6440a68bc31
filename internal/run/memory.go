package run

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/cordon-ci/cordon/internal/dispatch"
	"github.com/cordon-ci/cordon/internal/gpu"
	"github.com/cordon-ci/cordon/internal/result"
)

// memoryNoise is less than any CUDA context, and more than an idle GPU holds.
const memoryNoise = 128 << 20

func aboveNoise(bytes int64) int64 {
	if bytes < memoryNoise {
		return 0
	}
	return bytes
}

// survey is a look at a GPU that had no job of ours on it.
type survey struct {
	when    time.Time
	foreign int64 // the memory that was held all the same
}

// surveyIdle learns what others hold, where none of it can be ours.
func (m *monitor) surveyIdle() (events []dispatch.Event) {
	for i, device := range m.machine.Devices {
		s := &m.surveys[i]
		if time.Since(s.when) < tick || len(m.jobsOn(i)) > 0 {
			continue
		}
		s.when = time.Now()
		switch u, err := m.machine.Usage(i); {
		case errors.Is(err, gpu.ErrLost):
			events = append(events, dispatch.GPULost{GPU: i, Why: err.Error()})
		case err == nil:
			s.foreign = aboveNoise(device.Usable - u.Free)
			// A driver that does not tell what it reserves looks like another user.
			others := len(u.Processes) > 0 || s.foreign > 0 && device.Usable < device.Memory
			events = append(events, dispatch.ForeignMemory{GPU: i, Bytes: s.foreign, OtherUsers: others})
		}
	}
	return events
}

// samplePeriod is about the life of the shortest CUDA process. Each look holds
// up, for a moment, whatever else is calling the driver.
const samplePeriod = 200 * time.Millisecond

// untilSample is longer where more jobs queue for a GPU, and so live longer.
func (m *monitor) untilSample() time.Duration {
	return samplePeriod * time.Duration(max(1, int(m.measuring.Load())/(jobsPerGPU*len(m.machine.Devices))))
}

// sample is one look at a busy GPU's memory.
type sample struct {
	gpu  int
	when time.Time
	gpu.Usage
}

// sample reads the GPUs' memory in the background, since the driver may keep a
// caller waiting while it makes a context.
func (m *monitor) sample() (_ <-chan sample, stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	samples := make(chan sample)
	var wg sync.WaitGroup
	for i := range m.machine.Devices {
		wg.Go(func() {
			for {
				select {
				case <-time.After(m.untilSample()):
				case <-ctx.Done():
					return
				}
				if m.measuring.Load() == 0 {
					continue
				}
				s := sample{gpu: i, when: time.Now()}
				var err error
				if s.Usage, err = m.machine.Usage(i); err != nil {
					continue
				}
				select {
				case samples <- s:
				case <-ctx.Done():
				}
			}
		})
	}
	return samples, func() { cancel(); wg.Wait() }
}

// noteNeighbours raises what other jobs are known to have held of a job's GPU, from a
// reading of which so much may be the job's own.
func (m *monitor) noteNeighbours(job *watched, device int, u gpu.Usage, own int64) {
	room := m.machine.Devices[device].Usable - m.surveys[device].foreign
	if held := aboveNoise(room - u.Free - own); held > job.neighbours.Held {
		job.neighbours = result.HeldMemory{Held: held, Of: room}
	}
}

// measure raises the peaks of the jobs on the sample's GPU. Where it can tell
// ours from others' memory, it returns what others hold.
func (m *monitor) measure(s sample) []dispatch.Event {
	jobs, ours := m.jobsOn(s.gpu), map[*watched]int64{}
	for pid, bytes := range s.Processes {
		for _, job := range jobs {
			if job.owns(pid) {
				ours[job] += bytes
				m.pidsMatch = true
			}
		}
	}
	// In a container the driver's pids are the host's. Then no job is taken to
	// use more than all of ours together, or than the largest process.
	used := m.machine.Devices[s.gpu].Usable - s.Free
	bound := used - m.surveys[s.gpu].foreign
	if len(s.Processes) > 0 {
		bound = min(bound, slices.Max(slices.Collect(maps.Values(s.Processes))))
	}
	for _, job := range jobs {
		switch {
		case s.when.Before(job.since):
		case m.pidsMatch:
			job.peak = max(job.peak, ours[job])
			m.noteNeighbours(job, s.gpu, s.Usage, ours[job])
			used -= ours[job]
		default:
			job.peak = max(job.peak, aboveNoise(bound))
			m.noteNeighbours(job, s.gpu, s.Usage, bound)
		}
	}
	if !m.pidsMatch || len(jobs) == 0 {
		return nil
	}
	// This may count a job that has since ended, so an idle GPU is surveyed anew.
	m.surveys[s.gpu].when = time.Time{}
	return []dispatch.Event{dispatch.ForeignMemory{GPU: s.gpu, Bytes: aboveNoise(used)}}
}

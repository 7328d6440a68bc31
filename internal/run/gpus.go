package run

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/cordon-ci/cordon/internal/gpu"
	"github.com/cordon-ci/cordon/internal/journal"
	"github.com/cordon-ci/cordon/internal/result"
	"github.com/cordon-ci/cordon/internal/schedule"
	"github.com/cordon-ci/cordon/internal/verdict"
)

// foreignNoise is less than any CUDA context, and more than an idle GPU holds.
const foreignNoise = 128 << 20

// watchedGPU is what the loop knows of a device beyond its own jobs.
type watchedGPU struct {
	surveyed time.Time
	foreign  int64  // memory held when no job of ours was there
	shared   bool   // someone else has used it during the run
	retired  string // why
}

func (l *loop) openGPUs() {
	var gpus []schedule.GPU
	for _, d := range l.machine.Devices {
		gpus = append(gpus, schedule.GPU{Memory: d.Usable, Exclusive: d.Exclusive})
	}
	l.pool, l.bare = schedule.NewPool(len(l.slots), gpus), schedule.NewPool(len(l.slots), gpus)
	l.gpus = make([]watchedGPU, len(gpus))
	// What came before the first test is not ours to judge, but a broken GPU stays broken.
	for _, e := range l.machine.Events() {
		if e.Hardware() {
			l.retire(e.Device, fmt.Sprintf("hardware error Xid %d", e.Xid))
		}
	}
}

// surveyIdleGPUs learns what others hold, where none of it can be ours.
func (l *loop) surveyIdleGPUs() {
	for i := range l.gpus {
		g := &l.gpus[i]
		if l.pool.Jobs(i) > 0 || g.retired != "" || time.Since(g.surveyed) < tick {
			continue
		}
		g.surveyed = time.Now()
		if u, err := l.usage(i); err == nil {
			if g.foreign = l.machine.Devices[i].Usable - u.Free; g.foreign < foreignNoise {
				g.foreign = 0
			}
			g.shared = g.shared || len(u.Processes) > 0 || g.foreign > 0 && l.machine.Devices[i].Usable < l.machine.Devices[i].Memory
			l.pool.SetForeign(i, g.foreign)
		}
	}
}

func (l *loop) usage(i int) (gpu.Usage, error) {
	u, err := l.machine.Usage(i)
	if errors.Is(err, gpu.ErrLost) {
		l.retire(i, err.Error())
	}
	return u, err
}

// listen takes in the Xids. It is called whenever a job ends, and the set of
// running jobs only grows in between, so their cause is among those running.
func (l *loop) listen() {
	for _, e := range l.machine.Events() {
		switch {
		case e.Hardware():
			l.retire(e.Device, fmt.Sprintf("hardware error Xid %d", e.Xid))
		case e.Program() && l.gpus[e.Device].retired == "":
			l.suspect(e)
		}
	}
}

// suspect marks the jobs that may have raised an Xid.
func (l *loop) suspect(e gpu.Event) {
	s := verdict.Sighting{Fault: true, Assert: e.Xid == result.AssertXid}
	checked := false
	for _, j := range l.running {
		switch {
		case j == nil || !j.on(e.Device):
		case j.units[0].ExpectFault:
			return // it is alone there
		case j.work.Sanitized():
			checked = true // its own report will tell
			s.Suspects = append(s.Suspects, ids(j.units)...)
		default:
			if !slices.Contains(j.xids, e.Xid) {
				j.xids = append(j.xids, e.Xid)
			}
			s.Suspects = append(slices.Concat(s.Suspects, j.After), ids(j.units)...)
		}
	}
	uuid := l.machine.Devices[e.Device].UUID
	switch s.Warning = true; {
	case s.Assert && checked:
		return
	case s.Assert:
		s.Message = "a device assert fired (Xid 43) on " + uuid
	case len(s.Suspects) == 0:
		s.Message = fmt.Sprintf("%s raised Xid %d while no test was on it", uuid, e.Xid)
	case l.gpus[e.Device].shared:
		s.Message = fmt.Sprintf("%s raised Xid %d, and no test raised it again alone; other programs use this GPU too", uuid, e.Xid)
	default:
		s.Warning, s.Message = false, fmt.Sprintf("a kernel faulted (Xid %d on %s), and no test raised it again alone", e.Xid, uuid)
	}
	l.emit(journal.Event{Sighting: &s})
}

// retire takes a broken GPU out of the run. Its tests go elsewhere.
func (l *loop) retire(i int, why string) {
	if l.gpus[i].retired != "" {
		return
	}
	why = fmt.Sprintf("%s was lost: %s", l.machine.Devices[i].UUID, why)
	l.gpus[i].retired = why
	l.pool.Retire(i)
	l.Console.Notice(why)
	l.emit(journal.Event{Warning: why})
	for _, j := range l.running {
		if j != nil && j.on(i) {
			j.cancel(errors.New(why))
		}
	}
	if !slices.ContainsFunc(l.gpus, func(g watchedGPU) bool { return g.retired == "" }) {
		l.fail(errors.New("no GPU is left to run on"))
	}
}

func (l *loop) lostGPUs() bool {
	return slices.ContainsFunc(l.gpus, func(g watchedGPU) bool { return g.retired != "" })
}

// machineFault returns why a job's result is not its tests' doing, or "".
func (l *loop) machineFault(j *job, failed bool) string {
	for _, i := range j.grant.GPUs {
		if failed {
			_, _ = l.usage(i) // which retires it, if it has gone
		}
		if why := l.gpus[i].retired; why != "" {
			return why
		}
	}
	return ""
}

// samplePeriod is about the life of the shortest CUDA process. Each look holds
// up, for a moment, whatever else is calling the driver.
const samplePeriod = 200 * time.Millisecond

// sample is one look at a GPU's memory.
type sample struct {
	gpu  int
	when time.Time
	gpu.Usage
}

// sample reads the GPUs' memory in the background, since the driver may keep a
// caller waiting while it makes a context.
func (l *loop) sample() (_ <-chan sample, stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	samples := make(chan sample)
	var wg sync.WaitGroup
	for i := range l.machine.Devices {
		wg.Go(func() {
			for {
				select {
				case <-time.After(samplePeriod):
				case <-ctx.Done():
					return
				}
				if l.measuring.Load() == 0 {
					continue
				}
				s := sample{gpu: i, when: time.Now()}
				var err error
				if s.Usage, err = l.machine.Usage(i); err != nil {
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

// measure raises the peaks of the jobs on the sample's GPU.
func (l *loop) measure(s sample) {
	used := l.machine.Devices[s.gpu].Usable - s.Free
	ours := map[*job]int64{}
	for pid, bytes := range s.Processes {
		for _, j := range l.running {
			if j != nil && j.on(s.gpu) && l.slots[j.slot].Owns(pid) {
				ours[j] += bytes
				l.pidsMatch = true
			}
		}
	}
	// In a container the driver's pids are the host's. Then no job is taken to
	// use more than all of ours together, or than the largest process.
	bound := used - l.gpus[s.gpu].foreign
	if len(s.Processes) > 0 {
		bound = min(bound, slices.Max(slices.Collect(maps.Values(s.Processes))))
	}
	for _, j := range l.running {
		switch {
		case j == nil || !j.on(s.gpu) || s.when.Before(j.since):
		case l.pidsMatch:
			j.peak = max(j.peak, ours[j])
			used -= ours[j]
		case bound >= foreignNoise:
			j.peak = max(j.peak, bound)
		}
	}
	if l.pidsMatch && l.pool.Jobs(s.gpu) > 0 {
		if used < foreignNoise {
			used = 0
		}
		// It may count a job that has since ended, so an idle GPU is surveyed anew.
		l.pool.SetForeign(s.gpu, used)
		l.gpus[s.gpu].surveyed = time.Time{}
	}
}

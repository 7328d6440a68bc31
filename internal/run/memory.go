package run

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/cordon-ci/cordon/internal/gpu"
)

// foreignNoise is less than any CUDA context, and more than an idle GPU holds.
const foreignNoise = 128 << 20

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

// samplePeriod is about the life of the shortest CUDA process. Each look holds
// up, for a moment, whatever else is calling the driver.
const samplePeriod = 200 * time.Millisecond

// untilSample is longer where more jobs queue for a GPU, and so live longer.
func (l *loop) untilSample() time.Duration {
	return samplePeriod * time.Duration(max(1, int(l.measuring.Load())/(jobsPerGPU*len(l.machine.Devices))))
}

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
				case <-time.After(l.untilSample()):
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

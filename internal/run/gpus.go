package run

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/cordon-ci/cordon/internal/gpu"
	"github.com/cordon-ci/cordon/internal/journal"
	"github.com/cordon-ci/cordon/internal/result"
	"github.com/cordon-ci/cordon/internal/schedule"
	"github.com/cordon-ci/cordon/internal/verdict"
)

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
	s := verdict.PossibleIncident{Fault: true, Assert: e.Xid == result.AssertXid}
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
	l.emit(journal.Event{PossibleIncident: &s})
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

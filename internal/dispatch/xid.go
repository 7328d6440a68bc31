package dispatch

import (
	"fmt"
	"slices"

	"github.com/cordon-ci/cordon/internal/result"
	"github.com/cordon-ci/cordon/internal/verdict"
)

// blame lays an Xid to the jobs that are on its GPU. It marks them, so that
// their tests run again alone, and returns the incident that stands if none of
// them raises it again. It returns false if there is nothing to explain.
func (d *Dispatcher) blame(xid Xid) (verdict.PossibleIncident, bool) {
	gpu, jobs := d.machine.gpus[xid.GPU], d.jobsOn(xid.GPU)
	p := verdict.PossibleIncident{Fault: true, Assert: xid.Code == result.AssertXid}
	if gpu.lost {
		return p, false
	}
	underTool := false
	for _, j := range jobs {
		t := j.instances[0].Test
		switch {
		case t.ExpectFault:
			return p, false // it is alone there
		case j.ToolFor(t.Test) != "":
			underTool = true // whose own report will tell
		case !slices.Contains(j.xids, xid.Code):
			j.xids = append(j.xids, xid.Code)
		}
		p.Suspects = append(p.Suspects, j.testIDs()...)
		if !d.options.Policy(t).Screens(j.Conditions) && j.ToolFor(t.Test) == "" {
			p.Plain = append(p.Plain, j.testIDs()...)
		}
	}
	switch p.Warning = true; {
	case p.Assert && underTool:
		return p, false
	case p.Assert:
		p.Message = "a device assert fired (Xid 43) on " + gpu.UUID + ", in a test or in another program on that GPU"
	case len(jobs) == 0:
		p.Message = fmt.Sprintf("%s raised Xid %d while no test was on it", gpu.UUID, xid.Code)
	case gpu.otherUsers:
		p.Message = fmt.Sprintf("%s raised Xid %d, and no test raised it again alone; other programs use this GPU too", gpu.UUID, xid.Code)
	default:
		p.Warning, p.Message = false, fmt.Sprintf("a kernel faulted (Xid %d on %s), and no test raised it again alone", xid.Code, gpu.UUID)
	}
	return p, true
}

// excuse marks the jobs that a hardware error may have hit, and returns a
// warning for the user.
func (m *machine) excuse(e HardwareError, jobs []*job) (warning string) {
	warning = fmt.Sprintf("%s had a hardware error (Xid %d) and went on working", m.gpus[e.GPU].UUID, e.Code)
	for _, j := range jobs {
		j.excuse = warning
	}
	return warning
}

// sharedFault returns the incident that stands if a fault under MPS, which may
// have been a neighbour's, is then shown by no test alone.
func sharedFault(j *job, a result.Attempt) verdict.PossibleIncident {
	suspects := j.testIDs()
	for _, neighbour := range j.faultSharers {
		suspects = append(suspects, neighbour.testIDs()...)
	}
	return verdict.PossibleIncident{Fault: true, Assert: a.Fault == result.AssertFault, Incident: result.Incident{
		Message:  "a test ended with " + a.Fault + " under MPS, but no test did when run alone",
		Suspects: suspects, Log: a.Log,
	}}
}

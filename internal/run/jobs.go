package run

import (
	"runtime"
	"slices"

	"github.com/cordon-ci/cordon/internal/plan"
	"github.com/cordon-ci/cordon/suites"
)

// A GPU makes contexts one at a time, so tests beyond those that keep it busy
// only queue for it, holding memory. It takes more of them the more each has to
// do elsewhere, and the quicker a context is made.
const (
	jobsPerGPU            = 4
	slowStartJobsPerGPU   = 8
	fastContextJobsPerGPU = 16
)

// jobs chooses how many tests run at a time.
func (s *session) jobs() int {
	switch cores := runtime.GOMAXPROCS(0); { // which heeds a container's limit
	case s.Config.Jobs > 0:
		return s.Config.Jobs
	case s.Config.ShowOutput:
		return 1
	case s.executor.HasGPUs:
		return min(cores, s.jobsForOneGPU()*len(s.machine.Devices))
	default:
		return cores
	}
}

func (s *session) jobsForOneGPU() int {
	slowStart := slices.ContainsFunc(s.sources, func(s *plan.Source) bool { return suites.TraitsOf(s.Kind).SlowStart })
	switch checked := s.tools().JobsPerGPU(); {
	case checked > 0:
		return checked
	case slowStart && s.fastStart():
		return fastContextJobsPerGPU
	case slowStart:
		return slowStartJobsPerGPU
	default:
		return jobsPerGPU
	}
}

package verdict

import (
	"fmt"
	"slices"

	"github.com/cordon-ci/cordon/internal/result"
)

// badGPUHint names a GPU that had every failure of a run and no pass, while others had
// passes. One test that fails wherever it runs says nothing of a GPU.
func badGPUHint(run *result.Run) (hint string, found bool) {
	var failedOn, passedOn result.Set[string]
	failures, passedElsewhere := 0, false
	for _, r := range run.Tests {
		failed, passed := false, false
		for _, a := range r.Attempts {
			switch {
			case !isTry(a) || isVoid(a):
			case a.Status.Red():
				failed, failedOn = true, failedOn.With(a.GPUs...)
			case passes(a):
				passed, passedOn = true, passedOn.With(a.GPUs...)
			}
		}
		if failed {
			failures, passedElsewhere = failures+1, passedElsewhere || passed
		}
	}
	if len(failedOn) != 1 || len(passedOn) == 0 || passedOn.Has(failedOn...) || failures < 2 && !passedElsewhere {
		return "", false
	}
	number := slices.IndexFunc(run.GPUs, func(g result.GPU) bool { return g.UUID == failedOn[0] })
	return fmt.Sprintf("GPU %d (%s) had every failure and no pass, and may be broken; --gpus can leave it out", number, failedOn[0]), true
}

package verdict

import (
	"slices"

	"github.com/cordon-ci/cordon/internal/result"
)

// polluters bisects the tests that came before a failure in a batch. It returns
// the fewest that a probe has shown to make the test fail, and the next probe.
func (h history) polluters(failure result.Attempt) (shown []string, next *result.Conditions) {
	suspects := failure.After
	var cleared [][]string // the probes that passed since suspects last narrowed
	for _, a := range h.probes {
		if a.Status.Red() {
			suspects, shown, cleared = a.After, a.After, nil
		} else {
			cleared = append(cleared, a.After)
		}
	}
	half := len(suspects) / 2
	// The nearer half is the likelier; all of them together is the last resort.
	for _, try := range [][]string{suspects[half:], suspects[:half], suspects} {
		tried := slices.Equal(try, shown) || slices.ContainsFunc(cleared, func(c []string) bool { return slices.Equal(c, try) })
		if len(try) > 0 && !tried {
			return shown, &result.Conditions{Purpose: result.Probe, Batch: true, After: try, Guard: failure.Guard, GPUNumbers: failure.GPUNumbers}
		}
	}
	return shown, nil
}

package verdict

import (
	"slices"

	"github.com/cordon-ci/cordon/internal/result"
)

// What git bisect run makes of an exit code.
const (
	bisectGood  = 0
	bisectBad   = 1
	BisectSkip  = 125
	bisectAbort = 130
)

// ForBisect returns the exit code that tells git bisect run what the run shows.
// A commit is bad only on a test's own failure: one that can't be built, found
// or judged is skipped.
func ForBisect(run *result.Run, interrupted bool) int {
	failed := func(r result.Result) bool { return run.Fails(r.Status) && r.Status != result.Error }
	switch {
	case interrupted:
		return bisectAbort
	case run.ExitCode == result.ExitOK:
		return bisectGood
	case slices.ContainsFunc(run.Tests, failed), slices.ContainsFunc(run.Incidents, func(i result.Incident) bool { return !i.Warning }):
		return bisectBad
	}
	return BisectSkip
}

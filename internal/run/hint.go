package run

import (
	"fmt"
	"slices"
	"time"

	"github.com/cordon-ci/cordon/internal/config"
	"github.com/cordon-ci/cordon/internal/plan"
	"github.com/cordon-ci/cordon/internal/result"
	"github.com/cordon-ci/cordon/internal/worker"
	"github.com/cordon-ci/cordon/suites"
)

// fastStartSaving is the part of a context's cost that --fast-start saves.
const fastStartSaving = 1 - float64(worker.FastContextCost)/float64(worker.ContextCost)

// sharesProcesses reports whether the tests of any suite share processes.
func (s *session) sharesProcesses() bool {
	return slices.ContainsFunc(s.sources, func(source *plan.Source) bool { return source.Settings(s.Config).Isolate != config.PerTest })
}

// startupHint says what the faster modes would save, if the run was mostly start-up.
func (s *session) startupHint(results []result.Result, wall time.Duration) string {
	const fewTests, shortRun = 20, 5 * time.Second
	var attempts []*result.Attempt
	var lengths []result.Seconds
	for _, r := range results {
		if len(r.Attempts) > 0 && !suites.TraitsOf(r.Kind).Opaque {
			attempts, lengths = append(attempts, &r.Attempts[0]), append(lengths, r.Attempts[0].Duration)
		}
	}
	if s.sharesProcesses() || s.Config.Repeating() || len(attempts) < fewTests || wall < shortRun {
		return ""
	}
	// A test makes its context in its own time, so that part is inferred: it is
	// at most what nearly all tests took, and what queueing for a GPU can cost.
	var context, startup, contexts, total result.Seconds
	if slices.Sort(lengths); s.executor.HasGPUs {
		context = min(lengths[len(lengths)/4], result.SecondsOf(worker.ContextCost*time.Duration(len(s.slots))/time.Duration(len(s.machine.Devices))))
	}
	for _, a := range attempts {
		total += a.Duration
		startup += min(a.Duration, max(a.Startup, context))
		contexts += min(a.Duration, context)
	}
	if 2*startup < total {
		return ""
	}
	hint := fmt.Sprintf("most of this run was start-up: --isolate batch would save about %.0fs", wall.Seconds()*float64(startup/total))
	if contexts > 0 && !s.fastStart() {
		hint += fmt.Sprintf(", --fast-start about %.0fs", wall.Seconds()*fastStartSaving*float64(contexts/total))
	}
	return hint
}

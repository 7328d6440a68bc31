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

// startupHint says what the faster modes would have saved, if the run was mostly start-up.
func (s *session) startupHint(results []result.Result, wall time.Duration) string {
	const fewTests, shortRun = 20, 5 * time.Second
	if savings := s.savings(results, fewTests, wall); savings != "" && wall >= shortRun {
		return "most of this run was start-up: " + savings
	}
	return ""
}

// hintEarly says so of the rest of the run, once, while it is still worth stopping.
func (d *driver) hintEarly() {
	const after, fewTests, longRest = 15 * time.Second, 4, 30 * time.Second
	done := len(d.journal.record.Results) - d.estimate.unjudged
	if d.hinted || done < fewTests || time.Since(d.Started) < after {
		return
	}
	d.hinted = true
	left := d.estimate.timeLeft(d.running, time.Now())
	if savings := d.savings(d.journal.record.Results, fewTests, left); savings != "" && left >= longRest {
		d.Console.Notice(fmt.Sprintf("this run needs about %.0fs more, most of it to start a process for each test: %s", left.Seconds(), savings))
	}
}

// savings says how much of some time the faster modes would save, if the tests that have
// run are enough to tell, and were mostly start-up.
func (s *session) savings(results []result.Result, fewTests int, wall time.Duration) string {
	var attempts []*result.Attempt
	var lengths []result.Seconds
	for _, r := range results {
		if len(r.Attempts) > 0 && !suites.TraitsOf(r.Kind).Opaque {
			attempts, lengths = append(attempts, &r.Attempts[0]), append(lengths, r.Attempts[0].Duration)
		}
	}
	if s.sharesProcesses() || s.Config.Repeating() || len(attempts) < fewTests {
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
	text := fmt.Sprintf("--isolate batch would save about %.0fs", wall.Seconds()*float64(startup/total))
	if contexts > 0 && !s.fastStart() {
		text += fmt.Sprintf(", --fast-start about %.0fs", wall.Seconds()*fastStartSaving*float64(contexts/total))
	}
	return text
}

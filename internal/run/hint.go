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
	if s.sharesProcesses() || s.Config.Repeating() {
		return ""
	}
	var queueing time.Duration
	if s.executor.HasGPUs {
		queueing = worker.ContextCost * time.Duration(len(s.slots)) / time.Duration(len(s.machine.Devices))
	}
	startup, contexts := avoidableShares(results, fewTests, result.SecondsOf(queueing))
	if startup < 0.5 {
		return ""
	}
	text := fmt.Sprintf("--isolate batch would save about %.0fs", wall.Seconds()*startup)
	if contexts > 0 && !s.fastStart() {
		text += fmt.Sprintf(", --fast-start about %.0fs", wall.Seconds()*fastStartSaving*contexts)
	}
	return text
}

// avoidableShares returns the share of the tests' time that went on start-up which batches
// would spare, and the part of it that went on making contexts. Queueing is the most that
// the wait for a context can take.
func avoidableShares(results []result.Result, fewTests int, queueing result.Seconds) (startup, contexts float64) {
	var total result.Seconds
	var spared []*result.Attempt
	var lengths []result.Seconds
	for _, r := range results {
		if len(r.Attempts) == 0 || suites.TraitsOf(r.Kind).Opaque {
			continue
		}
		for _, a := range r.Attempts {
			if a.Purpose == result.Provoke { // in a batch, each of its neighbours would get a process too
				return 0, 0
			}
			total += a.Duration
		}
		lengths = append(lengths, r.Attempts[0].Duration)
		if !r.Status.Red() { // a failure runs alone in any case
			spared = append(spared, &r.Attempts[0])
		}
	}
	if len(lengths) < fewTests || total == 0 {
		return 0, 0
	}
	// A test makes its context in its own time, so that part is inferred: it is at most what nearly all tests took.
	slices.Sort(lengths)
	context := min(lengths[len(lengths)/4], queueing)
	for _, a := range spared {
		startup += float64(min(a.Duration, max(a.Startup, context)) / total)
		contexts += float64(min(a.Duration, context) / total)
	}
	return startup, contexts
}

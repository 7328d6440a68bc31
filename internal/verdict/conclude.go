package verdict

import (
	"fmt"
	"slices"

	"github.com/cordon-ci/cordon/internal/result"
)

// Gates are what a run must meet, beyond its tests passing.
type Gates struct {
	MinTests     int  `json:"min_tests,omitempty"`
	AllowSkipped bool `json:"allow_skipped,omitempty"`
	Strict       bool `json:"strict,omitempty"` // no warning may have a risk
	// Expected is the tests that ran in the baseline and that this selection
	// covers, by their ids without a tool.
	Expected []string              `json:"expected,omitempty"`
	Known    []result.KnownFinding `json:"known,omitempty"`
}

// Conclude fills in what follows from a run's results: its incidents, its
// rules' hits, and its exit code.
func Conclude(run *result.Run, g Gates, possible []PossibleIncident) {
	results, excused := run.ByID(), map[result.FindingKey]bool{}
	for _, f := range run.Unattributed {
		excused[f.Key()] = true
	}
	for _, s := range possible {
		if s.explainedBy(results, excused) || s.narrowedBy(possible) {
			continue
		}
		if !slices.ContainsFunc(run.Incidents, s.repeats) {
			run.Incidents = append(run.Incidents, s.Incident)
		}
	}
	countHits(run)
	run.Guard = result.CoverageOf(run.Tests)
	if warnings := sanitizeRisks(run); len(warnings) > 0 {
		run.Warnings, run.Risks = append(run.Warnings, warnings...), append(run.Risks, result.UncheckedKernel)
	}
	run.Hints = append(run.Hints, matrixHints(run.Tests)...)
	run.Hints = append(run.Hints, passedOverHints(run.Tests)...)
	if hint, found := badGPUHint(run); found {
		run.Hints = append(run.Hints, hint)
	}

	if p, found := strictProblem(run); found && g.Strict {
		run.Problems = append(run.Problems, p)
	}
	for _, p := range run.Problems {
		run.ExitCode = run.ExitCode.Worse(p.Code)
	}
	if slices.ContainsFunc(run.Tests, func(r result.Result) bool { return run.Fails(r.Status) }) ||
		slices.ContainsFunc(run.Incidents, func(i result.Incident) bool { return !i.Warning }) {
		run.ExitCode = run.ExitCode.Worse(result.ExitFailed)
	}
	// A run that is already red, or cut short, has better things to say.
	if run.ExitCode == result.ExitOK {
		if p, found := shortfall(run, g); found {
			run.Problems, run.ExitCode = append(run.Problems, p), p.Code
		}
	}
}

func countHits(run *result.Run) {
	hits := map[string]int{}
	for _, r := range run.Tests {
		for _, f := range r.Findings {
			hits[f.SuppressedBy] += f.Count
		}
	}
	for _, f := range run.Unattributed {
		hits[f.SuppressedBy] += f.Count
	}
	for i := range run.Rules {
		run.Rules[i].Hits = hits[run.Rules[i].ID]
	}
	run.Rules = slices.DeleteFunc(run.Rules, result.Rule.IsIdleBuiltin)
}

// shortfall finds a reason why a run without failures is still not green.
func shortfall(run *result.Run, g Gates) (result.Problem, bool) {
	// A fixture that passes shows nothing of the code under test.
	ran, testsRan := map[string]bool{}, 0
	for _, r := range run.Tests {
		if r.Status.Ran() && !ran[r.BaseID()] {
			if ran[r.BaseID()] = true; !r.Fixture {
				testsRan++
			}
		}
	}
	expectedRan := 0
	for _, id := range g.Expected {
		if ran[id] {
			expectedRan++
		}
	}
	p := result.Problem{Code: result.ExitNoTests}
	switch notRun := run.Counts()[result.NotRun]; {
	case notRun > 0:
		p = result.Problem{Code: result.ExitInterrupted, Message: fmt.Sprintf("%d of %d tests did not run", notRun, len(run.Tests))}
	case testsRan == 0 && len(run.Tests) > 0 && !g.AllowSkipped:
		p.Message = "every test was skipped; pass --allow-skipped if you expect that"
	case run.Shard != nil: // the other gates are for all the shards together
	case len(run.Tests) == 0:
		p.Message = "no tests were found"
	case len(ran) < g.MinTests:
		p.Message = fmt.Sprintf("--min-tests is %d, and only %d ran", g.MinTests, len(ran))
	case 2*expectedRan < len(g.Expected):
		p.Message = fmt.Sprintf("only %d of the baseline's %d tests ran", expectedRan, len(g.Expected))
	}
	return p, p.Message != ""
}

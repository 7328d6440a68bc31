package plan

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/cordon-ci/cordon/internal/config"
	"github.com/cordon-ci/cordon/internal/result"
	"github.com/cordon-ci/cordon/internal/shell"
)

// chooseReported narrows the tests to those that failed in the reports of --lf-from.
func (p *Plan) chooseReported(cfg *config.Resolved, l *listing, tests []*Test, failed map[string]bool) []*Test {
	if len(failed) == 0 {
		p.empty = result.Problemf(result.ExitNoTests, "--lf-from: no test failed in %s", shell.Join(cfg.FailedIn...))
		return nil
	}
	failed = p.inOwnSuites(failed, l)
	failures := newFailures(failed, p.listed)
	missing := maps.Clone(failed)
	for _, t := range l.tests {
		delete(missing, t.BaseID())
		for _, id := range failures.inheritedBy(t) {
			delete(missing, id)
		}
	}
	if ids := slices.Sorted(maps.Keys(missing)); len(ids) > 0 && !l.narrowed {
		const named = 10
		if len(ids) > named {
			ids = append(ids[:named], fmt.Sprintf("and %d more", len(ids)-named))
		}
		p.Warnings = append(p.Warnings, "--lf-from: these tests failed in that report, but this run does not have them: "+strings.Join(ids, ", "))
	}
	// What can't be run or listed now may be where a failure was.
	return p.narrow(tests, "--lf-from: none of these %d tests failed in that report", func(t *Test) bool { return failures.include(t) || t.broken() })
}

// inOwnSuites moves another machine's failures to the suites that list them here,
// if no suite has the same name on both. A suite is often named after its folder.
func (p *Plan) inOwnSuites(failed map[string]bool, l *listing) map[string]bool {
	here := map[string]bool{}
	for _, t := range l.tests {
		here[t.Suite] = true
	}
	moved := maps.Clone(failed)
	for id := range failed {
		theirs, rest, _ := strings.Cut(id, "::")
		if here[theirs] {
			return failed
		}
		for suite := range here {
			if _, listed := p.listed[suite+"::"+rest]; listed {
				delete(moved, id)
				moved[suite+"::"+rest] = true
			}
		}
	}
	return moved
}

package plan

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cordon-ci/cordon/internal/config"
	"github.com/cordon-ci/cordon/internal/filter"
	"github.com/cordon-ci/cordon/internal/result"
	"github.com/cordon-ci/cordon/internal/shell"
	"github.com/cordon-ci/cordon/suites"
)

// selection applies patterns, of which any that is a test's name means just that
// test, and any that is an entry's or a case's name means just those.
func (p *Plan) selection(patterns []string, l *listing, named map[string][]*Test) filter.Selection[*Test] {
	s := l.index.Select(patterns, named)
	for _, pattern := range s.Doubtful {
		p.Warnings = append(p.Warnings, fmt.Sprintf(
			`the "-" in the filter %s leaves no test out, so it is also read as a hyphen in a name; write "?" for a hyphen`, shell.Join(pattern)))
	}
	return s
}

// choose applies --filter, -R, -E and the lists of tests.
func (p *Plan) choose(cfg *config.Resolved, l *listing) ([]*Test, error) {
	named := l.named(cfg.Filter)
	s := p.selection(cfg.Filter, l, named)
	// What could not be listed may hide a test that a pattern means.
	vague := slices.ContainsFunc(cfg.Filter, func(pattern string) bool {
		return named[pattern] == nil || !slices.Contains(named[pattern][0].ownNames(), pattern)
	})
	tests := l.where(func(t *Test) bool { return s.Tests[t] || vague && t.Case.Unlisted() })
	switch {
	case len(tests) == 0:
		p.empty = nothingSelected(cfg, p.sources, l.tests, p.Deselected+len(l.tests))
	case len(s.Idle) > 0 && !slices.ContainsFunc(tests, func(t *Test) bool { return t.Case.Unlisted() }):
		p.empty = matchesNothing(s.Idle, l.tests)
	}
	if len(cfg.Kernel) > 0 {
		tests = p.narrow(tests, "--kernel: none of these %d tests launched such a kernel", func(t *Test) bool { return cfg.Launchers[t.BaseID()] || t.broken() })
	}
	tests, err := p.applyLists(cfg, l, p.applyRegexps(cfg, tests))
	return withFixtures(tests, l.tests), err
}

// narrow keeps the wanted tests. If that leaves none, the run will say so in these
// words, which have a place for how many there were.
func (p *Plan) narrow(tests []*Test, ifNone string, wanted func(*Test) bool) []*Test {
	before := len(tests)
	if tests = slices.DeleteFunc(tests, func(t *Test) bool { return !wanted(t) }); len(tests) == 0 && before > 0 {
		p.empty = result.Problemf(result.ExitNoTests, ifNone, before)
	}
	return tests
}

// broken reports whether listing has already made the test an error.
func (t *Test) broken() bool { return t.Case.Settled != nil && t.Case.Settled.Status == result.Error }

// noTestsFound also says what a folder was taken for, since that is a guess.
func noTestsFound(sources []*Source) error {
	for _, s := range sources {
		if suites.TraitsOf(s.Kind).SourceTree && slices.ContainsFunc(s.Paths, func(path string) bool { return filepath.Ext(path) == "" }) {
			return result.Problemf(result.ExitNoTests, "no tests were found by %s; to run the test programs in a folder, name them or their CMake build folder", s.Kind)
		}
	}
	return result.Problemf(result.ExitNoTests, "no tests were found")
}

func nothingSelected(cfg *config.Resolved, sources []*Source, all []*Test, deselected int) error {
	switch {
	case deselected == 0 && len(cfg.EntryChoice()) > 0:
		return result.Problemf(result.ExitNoTests, "no tests were found with %s", shell.Join(cfg.EntryChoice()...))
	case deselected == 0:
		return noTestsFound(sources)
	case len(all) == 0:
		return result.Problemf(result.ExitNoTests, "-k and -m select none of the %d tests", deselected)
	}
	return matchesNothing(cfg.Filter, all)
}

func matchesNothing(patterns []string, all []*Test) error {
	const suggestions = 3
	var names []string
	for _, t := range all {
		if strings.HasPrefix(patterns[0], t.Suite+"::") {
			names = append(names, t.ID)
		} else {
			names = append(names, t.Name)
		}
	}
	return result.Problemf(result.ExitNoTests, "--filter %s matches none of the %d tests; the nearest: %s",
		shell.Join(patterns...), len(all), strings.Join(filter.Nearest(patterns[0], names, suggestions), ", "))
}

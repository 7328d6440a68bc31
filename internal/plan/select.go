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

// matcher parses patterns, of which any that is a test's name means just that
// test, and any that is an entry's or a case's name means just those. It also
// returns the patterns that are tests' names.
func (p *Plan) matcher(patterns []string, tests []*Test) (matches func(*Test) bool, names []string) {
	own := ownNamesAmong(patterns, tests)
	taken := func(name string) bool { return own[name] }
	names = slices.DeleteFunc(slices.Clone(patterns), func(pattern string) bool { return !taken(pattern) })
	namesOf := func(t *Test) []string { return append(t.ownNames(), slices.DeleteFunc(t.parts(), taken)...) }
	literal := func(pattern string) bool {
		return taken(pattern) || slices.ContainsFunc(tests, func(t *Test) bool { return slices.Contains(t.parts(), pattern) })
	}
	f, doubtful := filter.New(patterns...).Resolve(literal).Widen(func(yield func([]string) bool) {
		for _, t := range tests {
			if !yield(namesOf(t)) {
				return
			}
		}
	})
	for _, pattern := range doubtful {
		p.Warnings = append(p.Warnings, fmt.Sprintf(
			`the "-" in the filter %s leaves no test out, so it is also read as a hyphen in a name; write "?" for a hyphen`, shell.Join(pattern)))
	}
	return func(t *Test) bool { return f.Match(namesOf(t)...) }, names
}

// ownNamesAmong returns the patterns that are some test's own name or id.
func ownNamesAmong(patterns []string, tests []*Test) map[string]bool {
	wanted, own, longest := setOf(patterns), map[string]bool{}, 0
	for _, pattern := range patterns {
		longest = max(longest, len(pattern))
	}
	for _, t := range tests {
		if longest < len(t.Name) && t.Case.FormerName == "" {
			continue
		}
		for _, name := range t.ownNames() {
			if wanted[name] {
				own[name] = true
			}
		}
	}
	return own
}

// choose applies --filter, -R, -E, the lists of tests, --lf and --lf-from.
func (p *Plan) choose(cfg *config.Resolved, l *listing, failed map[string]bool) ([]*Test, error) {
	all := l.tests
	matches, names := p.matcher(cfg.Filter, all)
	// What could not be listed may hide a test that a pattern means.
	vague := len(cfg.Filter) == 0 || len(names) < len(cfg.Filter)
	tests := slices.DeleteFunc(slices.Clone(all), func(t *Test) bool {
		wanted := matches(t) || vague && t.Case.Unlisted()
		return !wanted
	})
	if len(tests) == 0 {
		p.empty = nothingSelected(cfg, p.sources, all, p.Deselected+len(all))
	}
	tests, err := p.applyLists(cfg, l, p.applyRegexps(cfg, tests))
	if err != nil {
		return nil, err
	}
	if len(cfg.FailedIn) > 0 {
		return withFixtures(p.chooseReported(cfg, l, tests, failed), all), nil
	}
	failures := newFailures(failed, p.listed)
	if cfg.LastFailed && slices.ContainsFunc(tests, failures.include) {
		// What can't be run or listed now may be where a failure was.
		tests = slices.DeleteFunc(tests, func(t *Test) bool { return !failures.include(t) && !t.broken() })
	} else if cfg.LastFailed {
		p.Warnings = append(p.Warnings, "--lf: none of these tests failed last time, so all of them run")
	}
	p.Outdated = failures.replacedBy(tests)
	return withFixtures(tests, all), nil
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
	const suggestions = 3
	var names []string
	for _, t := range all {
		if strings.HasPrefix(cfg.Filter[0], t.Suite+"::") {
			names = append(names, t.ID)
		} else {
			names = append(names, t.Name)
		}
	}
	return result.Problemf(result.ExitNoTests, "--filter %s matches none of the %d tests; the nearest: %s",
		shell.Join(cfg.Filter...), len(all), strings.Join(filter.Nearest(cfg.Filter[0], names, suggestions), ", "))
}

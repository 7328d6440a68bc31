package plan

import (
	"slices"
	"strings"

	"github.com/cordon-ci/cordon/internal/config"
	"github.com/cordon-ci/cordon/internal/filter"
	"github.com/cordon-ci/cordon/internal/result"
	"github.com/cordon-ci/cordon/internal/shell"
)

// resolve parses patterns, of which any that is a test's name means just that.
func resolve(patterns []string, tests []*Test) filter.Filter {
	return filter.New(patterns...).Resolve(func(pattern string) bool { return isName(pattern, tests) })
}

func isName(pattern string, tests []*Test) bool {
	return slices.ContainsFunc(tests, func(t *Test) bool {
		return len(pattern) >= len(t.Name) && slices.Contains(t.Names(), pattern)
	})
}

// choose applies --filter and --lf.
func (p *Plan) choose(cfg *config.Resolved, all []*Test, failed map[string]bool) []*Test {
	f := resolve(cfg.Filter, all)
	// What could not be listed may hide a test that a pattern means.
	vague := len(cfg.Filter) == 0 || slices.ContainsFunc(cfg.Filter, func(pattern string) bool { return !isName(pattern, all) })
	tests := slices.DeleteFunc(slices.Clone(all), func(t *Test) bool {
		wanted := f.Match(t.Names()...) || vague && t.Case.Unlisted()
		return !wanted
	})
	if cfg.LastFailed {
		if again := slices.DeleteFunc(slices.Clone(tests), func(t *Test) bool { return !failed[t.BaseID()] }); len(again) > 0 {
			tests = again
		} else {
			p.Warnings = append(p.Warnings, "--lf: none of these tests failed last time, so all of them run")
		}
	}
	return withFixtures(tests, all)
}

func nothingSelected(cfg *config.Resolved, all []*Test, deselected int) error {
	switch {
	case deselected == 0:
		return result.Problemf(result.ExitNoTests, "no tests were found")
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

// entry is a name by which a source's tests refer to one another.
type entry struct {
	source *Source
	name   string
}

func byEntry(tests []*Test) map[entry][]*Test {
	entries := map[entry][]*Test{}
	for _, t := range tests {
		if t.Case.Needs != nil {
			e := entry{t.Source, t.Case.Needs.Entry}
			entries[e] = append(entries[e], t)
		}
	}
	return entries
}

// withFixtures adds the tests that set up and clean up for the chosen ones.
func withFixtures(chosen, all []*Test) []*Test {
	entries, wanted, added := byEntry(all), map[*Test]bool{}, map[entry]bool{}
	for i, asked := 0, len(chosen); i < len(chosen); i++ {
		t := chosen[i]
		t.Fixture = t.Fixture || i >= asked && !wanted[t]
		if wanted[t] = true; t.Case.Needs == nil {
			continue
		}
		for _, name := range slices.Concat(t.Case.Needs.Requires, t.Case.Needs.Cleanup) {
			if e := (entry{t.Source, name}); !added[e] {
				added[e], chosen = true, append(chosen, entries[e]...)
			}
		}
	}
	return slices.DeleteFunc(slices.Clone(all), func(t *Test) bool { return !wanted[t] })
}

// link turns the names in the tests' needs into selected tests.
func link(tests []*Test) {
	entries := byEntry(tests)
	for _, t := range tests {
		if t.Case.Needs == nil {
			continue
		}
		for _, name := range t.Case.Needs.Requires {
			t.Requires = append(t.Requires, entries[entry{t.Source, name}]...)
		}
		t.After = slices.Clone(t.Requires)
		for _, name := range t.Case.Needs.After {
			if name != t.Case.Needs.Entry && !slices.Contains(t.Case.Needs.Requires, name) {
				t.After = append(t.After, entries[entry{t.Source, name}]...)
			}
		}
	}
}

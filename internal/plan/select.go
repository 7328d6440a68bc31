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

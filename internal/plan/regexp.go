package plan

import (
	"github.com/cordon-ci/cordon/internal/config"
	"github.com/cordon-ci/cordon/internal/filter"
	"github.com/cordon-ci/cordon/suites"
)

// applyRegexps applies -R and -E to the names of tests. A build folder has applied
// them already, to the names of its entries.
func (p *Plan) applyRegexps(cfg *config.Resolved, tests []*Test) []*Test {
	if cfg.TestsRegex == "" && cfg.ExcludeRegex == "" {
		return tests
	}
	include, _ := filter.CMakeRegexp(cfg.TestsRegex) // the config has checked both
	exclude, _ := filter.CMakeRegexp(cfg.ExcludeRegex)
	return p.narrow(tests, "-R and -E select none of the %d tests", func(t *Test) bool {
		return suites.TraitsOf(t.Kind).BuildTree || t.Case.Unlisted() ||
			include.MatchString(t.Name) && (cfg.ExcludeRegex == "" || !exclude.MatchString(t.Name))
	})
}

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

// applyOverrides changes the selected tests, in the config's order. If all is
// every test of the project, it warns of the overrides that match none.
func (p *Plan) applyOverrides(cfg *config.Resolved, gpuNames []string, all []*Test, complete bool) {
	for _, o := range cfg.Overrides {
		named, _ := p.matcher(o.Filter, all)
		marked, _ := filter.ParseExpr(o.Marker) // the config has checked it
		matches := func(t *Test) bool { return marked.Words(t.Case.Markers...) && named(t) }
		if complete && !slices.ContainsFunc(all, matches) && !mayMeanUnseen(o, all) {
			p.Risks = append(p.Risks, result.Warning{
				Risk: result.UnusedOverride, Text: fmt.Sprintf("%s: the override for %s matches no test", o.Pos, describe(o)),
			})
		}
		if !o.SuitsGPUs(gpuNames) {
			continue
		}
		changed := map[*Settings]*Settings{}
		for _, t := range p.Tests {
			if len(o.Tool) > 0 && !slices.Contains(o.Tool, t.Tool) || !matches(t) {
				continue
			}
			if changed[t.Settings] == nil {
				changed[t.Settings] = t.under(o, t.Source)
			}
			t.Settings = changed[t.Settings]
			t.override(o)
		}
	}
}

// override makes the changes that are not to the test's settings.
func (t *Test) override(o config.Override) {
	switch {
	case o.Guard != nil && *o.Guard:
		t.Guard = result.GuardOn
	case o.Guard != nil && t.Guard != "":
		t.Guard = result.GuardOff
	}
	switch {
	case o.Skip != nil:
		t.Case.Settled = &suites.Outcome{Status: result.Skipped, Message: *o.Skip}
	case slices.Contains(o.SkipTools, t.Tool) && t.Case.Settled == nil:
		t.Case.Settled = &suites.Outcome{Status: result.Skipped, Message: fmt.Sprintf("not run under %s, as %s says", t.Tool, o.Pos)}
	}
}

func describe(o config.Override) string {
	var parts []string
	if len(o.Filter) > 0 {
		parts = append(parts, "the filter "+shell.Join(o.Filter...))
	}
	if o.Marker != "" {
		parts = append(parts, "the marker "+shell.Join(o.Marker))
	}
	return strings.Join(parts, " with ")
}

// mayMeanUnseen reports whether an override may be for tests that this run has no
// entry for: those under another tool, or in a part that could not be listed or
// was skipped as a whole.
func mayMeanUnseen(o config.Override, all []*Test) bool {
	mentions := func(text string) bool {
		return slices.ContainsFunc(o.Filter, func(pattern string) bool { return strings.Contains(pattern, text) })
	}
	return len(all) == 0 || slices.ContainsFunc(config.ToolNames(), func(tool string) bool { return mentions("@" + tool) }) ||
		slices.ContainsFunc(all, func(t *Test) bool { return t.broken() || t.Case.Settled != nil && mentions(t.Name+"::") })
}

// coverProject reports whether the sources are all that the config is about: each
// of its suites or, if it has none, its whole folder.
func coverProject(file *config.File, sources []*Source) bool {
	listed := func(path string) bool {
		return slices.ContainsFunc(sources, func(s *Source) bool {
			return slices.ContainsFunc(s.Paths, func(own string) bool { return own == filePart(own) && within(path, own) })
		})
	}
	if len(file.Suites) == 0 {
		return listed(filepath.Dir(file.Path))
	}
	for name, suite := range file.Suites {
		byName := slices.ContainsFunc(sources, func(s *Source) bool { return s.Group.Name == name && s.Group.targets == nil })
		missing := func(path string) bool { return !listed(file.Locate(path)) }
		if !byName && (len(suite.Paths) == 0 || slices.ContainsFunc(suite.Paths, missing)) {
			return false
		}
	}
	return true
}

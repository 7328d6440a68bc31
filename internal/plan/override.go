package plan

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/cordon-ci/cordon/internal/config"
	"github.com/cordon-ci/cordon/internal/filter"
	"github.com/cordon-ci/cordon/internal/result"
	"github.com/cordon-ci/cordon/internal/shell"
	"github.com/cordon-ci/cordon/suites"
)

// applyOverrides changes the selected tests, in the config's order. It warns of
// the overrides that have expired, and of those that match no test.
func (p *Plan) applyOverrides(cfg *config.Resolved, gpuNames []string, l *listing) {
	if len(cfg.Overrides) == 0 {
		return
	}
	var patterns []string
	for _, o := range cfg.Overrides {
		patterns = append(patterns, o.Filter...)
	}
	named, selected, today := l.named(patterns), setOf(p.Tests), time.Now()
	for _, o := range cfg.Overrides {
		marked, _ := filter.ParseExpr(o.Marker) // the config has checked it
		matched, idle := p.matching(o, l, named)
		tests := slices.DeleteFunc(matched, func(t *Test) bool { return !marked.Words(t.Case.Markers...) })
		p.warnIfUnused(o, tests, idle, l)
		tests = slices.DeleteFunc(tests, func(t *Test) bool { return !selected[t] })
		if !o.SuitsGPUs(gpuNames) {
			continue
		}
		m := match{o, slices.Clone(tests), o.Expired(today)}
		if p.matches = append(p.matches, m); m.applyTo(tests, cfg) && m.expired {
			p.Warnings = append(p.Warnings, fmt.Sprintf("%s: the override expired on %s, and no longer applies; remove or renew it", o.Pos, o.Expires))
		}
	}
}

// match is an override, with the tests that it is for under the right tool.
type match struct {
	config.Override
	tests   []*Test
	expired bool
}

// applyTo changes those of the tests whose tool suits it, and reports whether there were any.
func (m match) applyTo(tests []*Test, cfg *config.Resolved) bool {
	tests = slices.DeleteFunc(tests, func(t *Test) bool { return !m.SuitsTool(t.Tool) })
	if m.XFail != nil && !cfg.NoXFail {
		markKnown(tests, &result.KnownFailure{
			Reason: strings.TrimSpace(*m.XFail), Link: m.Link, Expires: m.Expires, Expired: m.expired, Where: m.Pos.String(),
		})
	}
	if !m.expired {
		apply(m.Override, tests)
	}
	return len(tests) > 0
}

// matching returns the tests that an override's filter selects, in any order, and
// the patterns that match none.
func (p *Plan) matching(o config.Override, l *listing, named map[string][]*Test) (tests []*Test, idle []string) {
	var patterns []string
	for _, pattern := range o.Filter {
		// Once the test unit-sort is gone, its name must not excuse the test unit.
		if hyphenatedName := strings.Index(pattern, "-") > 0 && !strings.ContainsAny(pattern, "*?"); o.XFail != nil && hyphenatedName && named[pattern] == nil {
			idle = append(idle, pattern)
		} else {
			patterns = append(patterns, pattern)
		}
	}
	if len(idle) > 0 && len(patterns) == 0 {
		return nil, idle
	}
	s := p.selection(patterns, l, named)
	return slices.Collect(maps.Keys(s.Tests)), append(idle, s.Idle...)
}

// warnIfUnused warns of an override that has no tests. Each pattern of an xfail
// stands for a known failure of its own, and must have some too.
func (p *Plan) warnIfUnused(o config.Override, tests []*Test, idle []string, l *listing) {
	warn := func(patterns ...string) {
		var parts []string
		if len(patterns) > 0 {
			parts = append(parts, "the filter "+shell.Join(patterns...))
		}
		if o.Marker != "" {
			parts = append(parts, "the marker "+shell.Join(o.Marker))
		}
		p.Risks = append(p.Risks, result.Warning{
			Risk: result.UnusedOverride, Text: fmt.Sprintf("%s: the override for %s matches no test", o.Pos, strings.Join(parts, " with ")),
		})
	}
	mayMeanOthers := func(pattern string) bool { return !l.hasAllFor(pattern) }
	switch {
	case o.XFail != nil && len(o.Filter) > 1 && (len(tests) > 0 || o.Marker == ""):
		for _, pattern := range idle {
			if l.hasAllFor(pattern) {
				warn(pattern)
			}
		}
	case len(tests) > 0, slices.ContainsFunc(o.Filter, mayMeanOthers), len(o.Filter) == 0 && mayMeanOthers("*"):
	default:
		warn(o.Filter...)
	}
}

// markKnown says of the tests that they are known to fail. An xfail that has
// expired does not take the place of one that holds.
func markKnown(tests []*Test, known *result.KnownFailure) {
	for _, t := range tests {
		if known.Holds() || !t.XFail.Holds() {
			t.XFail = known
		}
	}
}

func apply(o config.Override, tests []*Test) {
	changed := map[*Settings]*Settings{}
	for _, t := range tests {
		if changed[t.Settings] == nil {
			changed[t.Settings] = t.under(o, t.Source)
		}
		t.Settings = changed[t.Settings]
		t.override(o)
	}
}

// override makes the changes that are not to the test's settings.
func (t *Test) override(o config.Override) {
	if o.Guard != nil {
		t.Guarded = *o.Guard
	}
	switch {
	case o.Skip != nil && o.Link != "":
		t.Case.Settled = &suites.Outcome{Status: result.Skipped, Message: fmt.Sprintf("%s (%s)", *o.Skip, o.Link)}
	case o.Skip != nil:
		t.Case.Settled = &suites.Outcome{Status: result.Skipped, Message: *o.Skip}
	case slices.Contains(o.SkipTools, t.Tool) && t.Case.Settled == nil:
		t.Case.Settled = &suites.Outcome{Status: result.Skipped, Message: fmt.Sprintf("not run under %s, as %s says", t.Tool, o.Pos)}
	}
}

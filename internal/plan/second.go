package plan

import (
	"cmp"
	"slices"

	"github.com/cordon-ci/cordon/internal/kernel"
)

// Second returns the tests that make some runs under tools, in that order. Each comes with
// what it needs: its fixtures, and the tests that it shares a process with.
func (p *Plan) Second(runs []kernel.Run) (tests []*Test) {
	byID, rank, chosen := map[string]*Test{}, map[kernel.Run]int{}, map[string][]*Test{}
	all := slices.Concat(p.Tests, p.made)
	for _, t := range all {
		byID[t.ID] = t
	}
	var tools []string
	for i, run := range runs {
		if !slices.Contains(tools, run.Tool) {
			tools = append(tools, run.Tool)
		}
		for _, t := range cmp.Or(byID[run.Test].SharedFile, &Set{[]*Test{byID[run.Test]}}).Tests {
			if together := (kernel.Run{Test: t.ID, Tool: run.Tool}); rank[together] == 0 {
				rank[together], chosen[run.Tool] = i+1, append(chosen[run.Tool], t)
			}
		}
	}
	copies := map[*Test][]*Test{}
	for _, tool := range tools {
		for _, t := range withFixtures(chosen[tool], all) {
			under := *t
			under.ID, under.Tool, under.Settings = t.ID+"@"+tool, tool, t.Source.sharedSettings(p.cfg)(t.Case.Needs)
			under.XFail, under.After, under.Requires, under.SharedFile, under.Relisting = nil, nil, nil, nil, nil
			tests, copies[t] = append(tests, &under), append(copies[t], &under)
		}
	}
	for _, m := range p.matches {
		var matched []*Test
		for _, t := range m.tests {
			matched = append(matched, copies[t]...)
		}
		m.applyTo(matched, p.cfg)
	}
	for _, t := range tests {
		t.Guarded = false
	}
	link(tests)
	shareFiles(tests)
	p.repro.give(tests)
	rankOf := func(t *Test) int { return rank[kernel.Run{Test: t.BaseID(), Tool: t.Tool}] }
	slices.SortStableFunc(tests, func(a, b *Test) int { return rankOf(a) - rankOf(b) })
	return tests
}

// Spared returns the runs under these tools that overrides rule out, or expect to fail.
func (p *Plan) Spared(tools []string) map[kernel.Run]bool {
	spared := map[kernel.Run]bool{}
	for _, m := range p.matches {
		for _, tool := range tools {
			rulesOut := m.Skip != nil || slices.Contains(m.SkipTools, tool) || m.XFail != nil && !p.cfg.NoXFail
			if !rulesOut || m.expired || !m.SuitsTool(tool) {
				continue
			}
			for _, t := range m.tests {
				spared[kernel.Run{Test: t.ID, Tool: tool}] = true
			}
		}
	}
	return spared
}

// ReproUnder returns a line to paste that runs the tests with these ids together, under a tool.
func (p *Plan) ReproUnder(tool string, ids []string) string { return p.repro.together(ids, tool) }

package plan

import "slices"

// Set is tests that go together: those that share a file, or those that others
// wait for, such as the cases of one entry. All that refer to them share one Set.
type Set struct{ Tests []*Test }

// pass is one go through a suite: under one combination of its matrix values,
// and one tool.
type pass struct {
	source *Source
	tool   string
}

// link turns the names in the tests' needs into selected tests.
//
// Entries that depend on each other share something, such as a server or a
// file, which can't be set up twice at once. So those of one pass all end before
// those of the suite's next pass begin.
func link(tests []*Test) {
	previous := map[string]*Set{} // by suite
	for _, pass := range passesOf(tests) {
		linked := linkPass(pass)
		if len(linked) == 0 {
			continue
		}
		suite := linked[0].Source.Name
		if before := previous[suite]; before != nil {
			for _, t := range linked {
				t.After = append(slices.Clip(t.After), before)
			}
		}
		previous[suite] = &Set{linked}
	}
}

// passesOf returns the tests of each pass that a build system describes, in order.
func passesOf(tests []*Test) (passes [][]*Test) {
	place := map[pass]int{}
	for _, t := range tests {
		if t.Case.Needs == nil {
			continue
		}
		p := pass{t.Source, t.Tool}
		if _, seen := place[p]; !seen {
			place[p], passes = len(passes), append(passes, nil)
		}
		passes[place[p]] = append(passes[place[p]], t)
	}
	return passes
}

// linkPass links the tests of one pass, and returns those that wait or are waited for.
func linkPass(tests []*Test) (linked []*Test) {
	entries, awaited := map[string]*Set{}, map[string]bool{}
	for _, t := range tests {
		name := t.Case.Needs.Entry
		if entries[name] == nil {
			entries[name] = &Set{}
		}
		entries[name].Tests = append(entries[name].Tests, t)
	}
	fixtures := map[string]bool{}
	for name, entry := range entries {
		needs := entry.Tests[0].Case.Needs // which the cases of an entry share
		var requires, after []*Set
		for i, other := range slices.Concat(needs.Requires, needs.After) {
			if entries[other] == nil || other == name {
				continue
			}
			if awaited[other], after = true, append(after, entries[other]); i < len(needs.Requires) {
				requires = append(requires, entries[other])
			}
		}
		for _, other := range slices.Concat(needs.Requires, needs.Cleanup) {
			fixtures[other] = true
		}
		for _, t := range entry.Tests {
			t.Requires, t.After = requires, after
		}
	}
	for _, t := range tests {
		name := t.Case.Needs.Entry
		if t.Fixture = fixtures[name]; len(t.After) > 0 || awaited[name] {
			linked = append(linked, t)
		}
	}
	return linked
}

package plan

import (
	"slices"
)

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
		t.Implied = t.Implied || i >= asked && !wanted[t]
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

// Set is tests that others wait for together, such as the cases that were split
// from one entry. All that wait for them share one Set.
type Set struct{ Tests []*Test }

// link turns the names in the tests' needs into selected tests.
func link(tests []*Test) {
	entries, sets := byEntry(tests), map[entry]*Set{}
	for e, tests := range entries {
		sets[e] = &Set{tests}
	}
	named := func(source *Source, names []string) (found []*Set) {
		for _, name := range names {
			if set := sets[entry{source, name}]; set != nil {
				found = append(found, set)
			}
		}
		return found
	}
	for e, tests := range entries {
		needs := tests[0].Case.Needs // which the cases of an entry share
		requires := named(e.source, needs.Requires)
		after := slices.Concat(requires, named(e.source, slices.DeleteFunc(slices.Clone(needs.After), func(name string) bool {
			return name == e.name || slices.Contains(needs.Requires, name)
		})))
		for _, t := range tests {
			t.Requires, t.After = requires, after
		}
		for _, fixture := range slices.Concat(requires, named(e.source, needs.Cleanup)) {
			for _, t := range fixture.Tests {
				t.Fixture = true
			}
		}
	}
}

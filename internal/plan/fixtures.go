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

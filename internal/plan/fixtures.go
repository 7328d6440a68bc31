package plan

import (
	"iter"
	"maps"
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

// Followers returns those of the tests that come after a set-up, directly or through others.
// Those of the suite's next pass have a set-up of their own.
func Followers(setUp *Test, tests iter.Seq[*Test]) (followers []*Test) {
	waiting := map[*Set][]*Test{}
	own := map[string]*Set{} // by entry
	for t := range tests {
		if t.Source != setUp.Source || t.Tool != setUp.Tool {
			continue
		}
		for _, set := range t.After {
			if first := set.Tests[0]; first.Source == t.Source && first.Tool == t.Tool {
				waiting[set], own[first.Entry()] = append(waiting[set], t), set
			}
		}
	}
	for queue := []*Test{setUp}; len(queue) > 0; queue = queue[1:] {
		set := own[queue[0].Entry()]
		followers, queue = append(followers, waiting[set]...), append(queue, waiting[set]...)
		delete(waiting, set)
	}
	return followers
}

// support is the tests that are not divided among shards, but run in each shard that
// needs them: fixtures, and what those in turn depend on.
type support struct {
	entries map[entry][]*Test
	has     map[*Test]bool
}

// newSupport finds the support among linked tests. It takes only fixtures that are repeatable.
func newSupport(tests []*Test, repeatable func(*Test) bool) support {
	s := support{entries: byEntry(tests)}
	fixtures := slices.DeleteFunc(slices.Clone(tests), func(t *Test) bool { return !t.Fixture || !repeatable(t) })
	s.has = s.reach(fixtures, func(t *Test) bool { return !t.Fixture || repeatable(t) })
	// Those that only need each other would otherwise be in no shard.
	needed := s.neededBy(s.without(tests))
	maps.DeleteFunc(s.has, func(t *Test, _ bool) bool { return !needed[t] })
	return s
}

func (s support) without(tests []*Test) []*Test {
	return slices.DeleteFunc(slices.Clone(tests), func(t *Test) bool { return s.has[t] })
}

// neededBy returns the tests and their support.
func (s support) neededBy(tests []*Test) map[*Test]bool {
	return s.reach(tests, func(t *Test) bool { return s.has[t] })
}

// reach returns the tests, and those of their prerequisites that are accepted, and so on.
func (s support) reach(tests []*Test, accepted func(*Test) bool) map[*Test]bool {
	type step struct {
		entry
		tool string
	}
	reached, taken := setOf(tests), map[step]bool{}
	for queue := slices.Clip(tests); len(queue) > 0; queue = queue[1:] {
		t := queue[0]
		if t.Case.Needs == nil || taken[step{entry{t.Source, t.Entry()}, t.Tool}] {
			continue
		}
		taken[step{entry{t.Source, t.Entry()}, t.Tool}] = true
		for _, other := range s.prerequisites(t) {
			if !reached[other] && other.Tool == t.Tool && accepted(other) {
				reached[other], queue = true, append(queue, other)
			}
		}
	}
	return reached
}

// prerequisites returns the tests that t can't do without. A clean-up comes after the
// users of its fixture, but needs none of them.
func (s support) prerequisites(t *Test) (tests []*Test) {
	needs := t.Case.Needs
	for _, name := range slices.Concat(needs.Requires, needs.Cleanup, needs.After) {
		others := s.entries[entry{t.Source, name}]
		if len(others) > 0 && !slices.Contains(others[0].Case.Needs.Cleanup, needs.Entry) {
			tests = append(tests, others...)
		}
	}
	return tests
}

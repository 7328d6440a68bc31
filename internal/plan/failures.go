package plan

import (
	"iter"
	"maps"
	"slices"
	"strings"
)

// failures is what failed last time. An id may be listed differently now: a file
// that could not be imported was one error and is now its tests, and the cases of
// a program that can no longer be split up are now one entry. So a failure that
// is gone passes to the tests that lie within it, and to the one that it lay within.
type failures struct {
	failed map[string]bool     // by base id
	gone   map[string][]string // the failed ids that are not listed, by their places
	around map[string][]string // the same, by each place that holds theirs
}

func newFailures(failed, listed map[string]bool) failures {
	f := failures{failed, map[string][]string{}, map[string][]string{}}
	for id := range failed {
		if _, isListed := listed[id]; isListed {
			continue
		}
		place := placeOf(id)
		f.gone[place] = append(f.gone[place], id)
		for outer := range placesAround(place) {
			f.around[outer] = append(f.around[outer], id)
		}
	}
	return f
}

// include reports whether t failed, or has taken the place of something that did.
func (f failures) include(t *Test) bool { return f.failed[t.BaseID()] || len(f.inheritedBy(t)) > 0 }

// spare reports whether t need not run again. What can't be run or listed now may
// be where a failure was.
func (f failures) spare(t *Test) bool { return !f.include(t) && !t.broken() }

// missingFrom returns the ids that are gone, and whose place none of the tests has taken.
func (f failures) missingFrom(tests []*Test) []string {
	replaced := setOf(f.replacedBy(tests))
	ids := slices.Concat(slices.Collect(maps.Values(f.gone))...)
	slices.Sort(ids)
	return slices.DeleteFunc(ids, func(id string) bool { return replaced[id] })
}

// replacedBy returns the ids that are gone, and whose place any of the tests has taken.
func (f failures) replacedBy(tests []*Test) []string {
	ids := map[string]bool{}
	for _, t := range tests {
		for _, id := range f.inheritedBy(t) {
			ids[id] = true
		}
	}
	return slices.Sorted(maps.Keys(ids))
}

func (f failures) inheritedBy(t *Test) []string {
	if len(f.gone) == 0 {
		return nil
	}
	place := placeOf(t.ID)
	ids := slices.Clip(f.around[place])
	if t.Case.Relist != nil { // the failure may be of a case that its entry has only after its fixtures
		ids = append(ids, f.around[t.Suite+"::"+t.Entry()]...)
	}
	if t.Case.FormerName != "" {
		ids = append(ids, f.gone[placeOf(t.former().ID)]...)
	}
	for outer := range placesAround(place) {
		ids = append(ids, f.gone[outer]...)
	}
	return ids
}

// placeOf returns an id without its matrix values and tool. A test that is named
// after its suite stands for all of it, and has the suite's name as its place.
func placeOf(id string) string {
	place, _, _ := strings.Cut(id, "@")
	if suite, name, _ := strings.Cut(place, "::"); name == suite {
		return suite
	}
	return place
}

// placesAround yields what comes before each "::", "/" or "[".
func placesAround(place string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for i := range len(place) {
			if (place[i] == '/' || place[i] == '[' || strings.HasPrefix(place[i:], "::")) && !yield(place[:i]) {
				return
			}
		}
	}
}

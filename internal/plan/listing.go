package plan

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cordon-ci/cordon/internal/config"
	"github.com/cordon-ci/cordon/internal/filter"
	"github.com/cordon-ci/cordon/suites"
)

// listing is every test that a run has listed, selected or not. It can tell
// whether a pattern that matches none of them may mean a test of another run.
type listing struct {
	tests    []*Test
	index    *filter.Index[*Test]
	narrowed bool            // something kept tests from being listed
	complete bool            // they are all the tests of the project
	whole    map[string]bool // beginnings of ids, of which every test is here
	broken   bool            // some part could not be listed
	settled  []*Test         // those with a verdict already, which may stand for several
}

func newListing(file *config.File, sources []*Source, tests []*Test, narrowed bool) *listing {
	l := &listing{tests: tests, narrowed: narrowed, complete: coverProject(file, sources), whole: map[string]bool{}}
	l.index = filter.NewIndex(tests, (*Test).Names)
	byFile := map[*Source]bool{}
	for _, s := range sources {
		if !suites.TraitsOf(s.Kind).SourceTree || s.Group.targets == nil || s.Group.noTarget {
			l.whole[s.Name+"::"] = true
		} else {
			byFile[s] = !slices.ContainsFunc(s.Paths, func(path string) bool { return path != filePart(path) })
		}
	}
	for _, t := range tests {
		if byFile[t.Source] {
			l.whole[t.Suite+"::"+filePart(t.Name)+"::"] = true
		}
		if t.Case.Settled != nil {
			l.settled, l.broken = append(l.settled, t), l.broken || t.broken()
		}
	}
	return l
}

// hasAllFor reports whether every test that the pattern could mean is listed. It
// is not if the pattern may be for another suite, another tool, or a part that
// could not be listed or was skipped as a whole.
func (l *listing) hasAllFor(pattern string) bool {
	mentions := func(text string) bool { return strings.Contains(pattern, text) }
	switch {
	case l.narrowed || l.broken || len(l.tests) == 0,
		slices.ContainsFunc(config.ToolNames(), func(tool string) bool { return mentions("@" + tool) }):
		return false
	case !l.complete && !l.withinWhole(pattern):
		return false
	}
	return !slices.ContainsFunc(l.settled, func(t *Test) bool { return mentions(t.Name + "::") })
}

func (l *listing) withinWhole(pattern string) bool {
	if strings.Contains(strings.ReplaceAll(pattern, "::", ""), ":") {
		return false // it may be several patterns
	}
	for place := range placesAround(pattern) {
		if strings.HasPrefix(pattern, place+"::") && l.whole[place+"::"] {
			return true
		}
	}
	return false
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

// named returns the tests that have each of these names or ids, in one pass over
// them all. A test's own name comes before that of an entry or a case.
func (l *listing) named(names []string) map[string][]*Test {
	wanted := setOf(names)
	own, parts := map[string][]*Test{}, map[string][]*Test{}
	enter := func(index map[string][]*Test, t *Test, names []string) {
		for _, name := range names {
			if wanted[name] {
				index[name] = append(index[name], t)
			}
		}
	}
	for _, t := range l.tests {
		if len(wanted) > 0 {
			enter(own, t, t.ownNames())
			enter(parts, t, t.parts())
		}
	}
	maps.Copy(parts, own)
	return parts
}

// where returns the tests of which a condition holds.
func (l *listing) where(holds func(*Test) bool) (tests []*Test) {
	for _, t := range l.tests {
		if holds(t) {
			tests = append(tests, t)
		}
	}
	return tests
}

func setOf[T comparable](items []T) map[T]bool {
	set := make(map[T]bool, len(items))
	for _, item := range items {
		set[item] = true
	}
	return set
}

package plan

import (
	"slices"
	"strings"

	"github.com/cordon-ci/cordon/internal/result"
)

// A test's former id is the one that an earlier release gave it. Filters, rules,
// history, baselines and run folders may still hold that.

// former returns t under its former name and id, which are mostly its present ones.
func (t *Test) former() result.Test {
	former := t.Test
	if t.Case.FormerName == "" {
		return former
	}
	former.Name = t.Case.FormerName
	if rest, ok := strings.CutPrefix(t.ID, t.Suite+"::"+t.Name); ok {
		former.ID = t.Suite + "::" + former.Name + rest
	}
	return former
}

// renames returns the present base ids of the tests that had each former one.
func renames(tests []*Test) map[string][]string {
	present := map[string][]string{}
	for _, t := range tests {
		if was, is := t.former().BaseID(), t.BaseID(); was != is && !slices.Contains(present[was], is) {
			present[was] = append(present[was], is)
		}
	}
	return present
}

// FormerIDs yields each renamed test's id with its former id: as they are, and without a tool.
func (p *Plan) FormerIDs(yield func(present, former string) bool) {
	for _, t := range p.Tests {
		former := t.former()
		if former.ID == t.ID {
			continue
		}
		if !yield(t.ID, former.ID) || !yield(t.BaseID(), former.BaseID()) {
			return
		}
	}
}

// underPresentIDs returns the tests of an earlier report, with each former id replaced.
func (p *Plan) underPresentIDs(earlier []result.EarlierTest) []result.EarlierTest {
	if len(p.renames) == 0 {
		return earlier
	}
	var tests []result.EarlierTest
	for _, t := range earlier {
		was := result.Test{ID: t.ID, Tool: t.Tool}.BaseID()
		if _, listed := p.listed[was]; listed || p.renames[was] == nil {
			tests = append(tests, t)
			continue
		}
		tool := strings.TrimPrefix(t.ID, was)
		for _, is := range p.renames[was] {
			t.ID = is + tool
			tests = append(tests, t)
		}
	}
	return tests
}

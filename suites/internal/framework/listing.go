package framework

import (
	"fmt"
	"slices"

	"github.com/cordon-ci/cordon/internal/filter"
	"github.com/cordon-ci/cordon/internal/result"
	"github.com/cordon-ci/cordon/isolate"
)

// Unlisted is the entry that stands for tests that could not be listed.
func Unlisted(name string, exit isolate.Exit, output string, err error) Case {
	why := exit.String()
	if err != nil {
		why = err.Error()
	}
	o := NewOutcome(result.Error, "could not list the tests: %s\n%s", why, output)
	return Case{Name: name, Settled: &o}
}

// Choose applies the suite's -k and -m, for frameworks that have no such flags.
// Entries for what could not be listed stay: they may hide a wanted test. So do
// the fixtures of wanted tests.
func Choose(s Suite, cases []Case) (Listing, error) {
	keyword, err := filter.ParseExpr(s.Keyword)
	if err != nil {
		return Listing{}, fmt.Errorf("%w: -k: %w", ErrUsage, err)
	}
	marker, err := filter.ParseExpr(s.Marker)
	if err != nil {
		return Listing{}, fmt.Errorf("%w: -m: %w", ErrUsage, err)
	}
	wanted := func(c Case) bool {
		return c.Unlisted() || keyword.Keywords(append([]string{s.Name, c.Name, c.FormerName}, c.Markers...)...) && marker.Words(c.Markers...)
	}
	fixtures := fixturesOf(cases, wanted)
	var l Listing
	for _, c := range cases {
		if wanted(c) || c.Needs != nil && fixtures[c.Needs.Entry] {
			l.Cases = append(l.Cases, c)
		} else {
			l.Deselected++
		}
	}
	return l, nil
}

// Distinct drops the cases whose name came before. A framework can't select
// one of them without the others, so they run as one.
func Distinct(cases []Case) []Case {
	seen := map[string]bool{}
	return slices.DeleteFunc(cases, func(c Case) bool {
		twice := seen[c.Name]
		seen[c.Name] = true
		return twice
	})
}

// Names returns the cases' names.
func Names(cases []Case) []string {
	names := make([]string, len(cases))
	for i, c := range cases {
		names[i] = c.Name
	}
	return names
}

// fixturesOf returns the entries that set up and clean up for the wanted cases,
// and for those entries in turn.
func fixturesOf(cases []Case, wanted func(Case) bool) map[string]bool {
	needs, fixtures := map[string]*Needs{}, map[string]bool{}
	var queue []*Needs
	for _, c := range cases {
		if c.Needs == nil {
			continue
		}
		if needs[c.Needs.Entry] = c.Needs; wanted(c) {
			queue = append(queue, c.Needs)
		}
	}
	for ; len(queue) > 0; queue = queue[1:] {
		for _, name := range slices.Concat(queue[0].Requires, queue[0].Cleanup) {
			if !fixtures[name] && needs[name] != nil {
				fixtures[name], queue = true, append(queue, needs[name])
			}
		}
	}
	return fixtures
}

// Namer holds the names that are taken.
type Namer map[string]bool

// Unique takes name, or else name#2, name#3 and so on.
func (taken Namer) Unique(name string) string {
	free := name
	for n := 2; taken[free]; n++ {
		free = fmt.Sprintf("%s#%d", name, n)
	}
	taken[free] = true
	return free
}

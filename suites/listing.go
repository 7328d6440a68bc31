package suites

import (
	"fmt"
	"slices"

	"github.com/cordon-ci/cordon/internal/filter"
	"github.com/cordon-ci/cordon/internal/result"
	"github.com/cordon-ci/cordon/isolate"
)

// unlisted is the entry that stands for tests that could not be listed.
func unlisted(name string, exit isolate.Exit, output string, err error) Case {
	why := exit.String()
	if err != nil {
		why = err.Error()
	}
	o := outcome(result.Error, "could not list the tests: %s\n%s", why, output)
	return Case{Name: name, Settled: &o}
}

// choose applies the suite's -k and -m, for frameworks that have no such flags.
// Entries for what could not be listed stay: they may hide a wanted test. So do
// the fixtures of wanted tests.
func (s Suite) choose(cases []Case) (Listing, error) {
	keyword, err := filter.ParseExpr(s.Keyword)
	if err != nil {
		return Listing{}, fmt.Errorf("%w: -k: %w", ErrUsage, err)
	}
	marker, err := filter.ParseExpr(s.Marker)
	if err != nil {
		return Listing{}, fmt.Errorf("%w: -m: %w", ErrUsage, err)
	}
	wanted := func(c Case) bool {
		return c.Unlisted() || keyword.Keywords(append([]string{s.Name, c.Name}, c.markers...)...) && marker.Words(c.markers...)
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

// Unlisted reports whether c stands for tests that could not be listed.
func (c Case) Unlisted() bool {
	return c.Settled != nil && c.Settled.Status == result.Error && c.Needs == nil
}

// distinct drops the cases whose name came before. A framework can't select
// one of them without the others, so they run as one.
func distinct(cases []Case) []Case {
	seen := map[string]bool{}
	return slices.DeleteFunc(cases, func(c Case) bool {
		twice := seen[c.Name]
		seen[c.Name] = true
		return twice
	})
}

func namesOf(cases []Case) []string {
	names := make([]string, len(cases))
	for i, c := range cases {
		names[i] = c.Name
	}
	return names
}

package suites

import (
	"fmt"
	"strings"

	"github.com/cordon-ci/cordon/internal/clip"
	"github.com/cordon-ci/cordon/internal/filter"
	"github.com/cordon-ci/cordon/internal/result"
	"github.com/cordon-ci/cordon/isolate"
)

// maxMessage holds a long traceback. The log has the rest.
const maxMessage = 8 << 10

func outcome(status result.Status, format string, args ...any) Outcome {
	return Outcome{Status: status, Message: clip.String(strings.TrimSpace(fmt.Sprintf(format, args...)), maxMessage)}
}

// reconcile weighs a framework's record of a test against how the process
// ended. A nil record means that there is none; started is whether the test is
// known to have begun.
func reconcile(framework string, record *Outcome, started bool, exit isolate.Exit) (o Outcome) {
	defer func() { o.Finished = record != nil }()
	switch {
	case exit.Signal != 0 && record == nil:
		return outcome(result.Crashed, "killed by %s", exit)
	case exit.Signal != 0:
		return outcome(result.Crashed, "killed by %s after %s recorded it as %s\n%s", exit, framework, record.Status, record.Message)
	case record == nil && started && !exit.OK():
		return outcome(result.Failed, "the process ended with %s in the middle of the test", exit)
	case record == nil && started:
		return outcome(result.Error, "the process ended with %s before %s recorded a result", exit, framework)
	case record == nil:
		return outcome(result.Error, "%s has no record of running this test (%s)", framework, exit)
	case !exit.OK() && !record.Status.Red():
		return outcome(result.Failed, "%s, though %s recorded the test as %s: something failed outside it", exit, framework, record.Status)
	}
	return *record
}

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
		return c.Unlisted() || keyword.Keywords(append([]string{s.Name, c.Name}, c.Markers...)...) && marker.Words(c.Markers...)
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

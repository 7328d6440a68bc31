package plan

import (
	"fmt"
	"strings"
	"testing"

	"github.com/cordon-ci/cordon/internal/config"
	"github.com/cordon-ci/cordon/internal/result"
	"github.com/cordon-ci/cordon/suites"
)

// outcome sums a plan up: its tests, then its warnings, risks and reason to be empty.
func outcome(p *Plan) string {
	var parts []string
	for _, t := range p.Tests {
		parts = append(parts, t.Name)
	}
	parts = append(parts, p.Warnings...)
	for _, w := range p.Risks {
		parts = append(parts, fmt.Sprintf("%s: %s", w.Risk, w.Text))
	}
	if p.Empty() != nil {
		parts = append(parts, p.Empty().Error())
	}
	return strings.Join(parts, "; ")
}

func TestLists(t *testing.T) {
	cases := append(named("unit unit-sort a* ab"), suites.Case{Name: "issue #7"})
	for _, c := range []struct{ flag, list, want string }{
		{"tests-from", "unit-sort", "unit-sort"},
		{"tests-from", "unit-*", "unit-sort"},
		{"tests-from", "a*", "a*"},
		{"tests-from", "s::a?", "a*; ab"},
		{"tests-from", "issue #7\nab # why", "ab; issue #7"},
		{"tests-from", "\uFEFFunit \r\n\r\n\t# ab\r\n  ab", "unit; ab"},
		{"tests-from", "\xff\xfea\x00b\x00\r\x00\n\x00", "ab"},
		{"tests-from", "ab\ngone", `ab; missing-test: list:2: "gone" matches no test`},
		{"tests-from", "ab\ns::unit@memcheck", `ab; list:2: "s::unit@memcheck" matches none of the tests that this run lists`},
		{"tests-from", "# none yet", "--tests-from selects none of the 5 tests"},
		{"exclude-from", "", "unit; unit-sort; a*; ab; issue #7"},
		{"exclude-from", "unit*\na?\ngone", `issue #7; list:3: "gone" matches no test`},
		{"exclude-from", "*", "--exclude-from leaves none of the 5 tests"},
	} {
		p, _ := request{flags: c.flag + "=list", cases: cases, files: map[string]string{"list": c.list}}.build(t)
		if got := outcome(p); got != c.want {
			t.Errorf("--%s with %q: got %q, want %q", c.flag, c.list, got, c.want)
		}
	}
}

func TestReportedFailures(t *testing.T) {
	for _, c := range []struct{ failed, want string }{
		{"s::a", "a"},
		{"s::b", "b[1]; b[2]"},
		{"elsewhere::a", "a"},
		{"other::a s::b[1]", "b[1]; --lf-from: these tests failed in that report, but this run does not have them: other::a"},
		{"", "--lf-from: no test failed in r.json"},
	} {
		p, _ := request{flags: "lf-from=r.json", cases: named("a b[1] b[2]"), failed: strings.Fields(c.failed)}.build(t)
		if got := outcome(p); got != c.want {
			t.Errorf("after %q failed: got %q, want %q", c.failed, got, c.want)
		}
	}
}

func TestExpiredOverridesChangeNothing(t *testing.T) {
	p, _ := request{cases: named("a b"), config: `overrides:
  - {filter: a, xfail: holds}
  - {filter: [a, b], xfail: old, timeout: 1, expires: 2001-01-01}
  - {filter: b, skip: old, expires: 2001-01-01}`}.build(t)
	a, b := p.Tests[0], p.Tests[1]
	if !a.XFail.Holds() || *b.XFail != (result.KnownFailure{Reason: "old", Expires: "2001-01-01", Expired: true, Where: config.FileName + ":4"}) {
		t.Errorf("got the marks %+v and %+v", a.XFail, b.XFail)
	}
	if a.Timeout.Seconds() == 1 || b.Case.Settled != nil || len(p.Warnings) != 2 {
		t.Errorf("got the timeout %v, the verdict %v and the warnings %q", a.Timeout, b.Case.Settled, p.Warnings)
	}
}

func TestAKnownFailureThatIsGoneExcusesNoOther(t *testing.T) {
	p, _ := request{cases: named("unit unit-scan"), config: "overrides: [{filter: [unit-sort, unit-scan], xfail: why}]"}.build(t)
	if p.Tests[0].XFail != nil || p.Tests[1].XFail == nil {
		t.Errorf("got the marks %+v and %+v", p.Tests[0].XFail, p.Tests[1].XFail)
	}
	if got, want := outcome(p), "the override for the filter unit-sort matches no test"; !strings.HasSuffix(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

// BenchmarkKnownFailures plans 50,000 tests under 2,000 overrides, half of them for tests that are gone.
func BenchmarkKnownFailures(b *testing.B) {
	cfg := &config.Resolved{}
	for i := range 2000 {
		cfg.Overrides = append(cfg.Overrides, config.Override{Filter: []string{fmt.Sprint("s::Suite.Test", 50*i)}, XFail: new("known")})
	}
	for b.Loop() {
		s := &Source{Suite: suites.Suite{Name: "s", Kind: "gtest"}, Group: &Group{Name: "s"}}
		for i := range 50_000 {
			s.Listing.Cases = append(s.Listing.Cases, suites.Case{Name: fmt.Sprint("Suite.Test", i)})
		}
		if _, err := Build(cfg, []*Source{s}, nil, nil, nil, nil); err != nil {
			b.Fatal(err)
		}
	}
}

package plan

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/cordon-ci/cordon/internal/config"
	"github.com/cordon-ci/cordon/internal/result"
	"github.com/cordon-ci/cordon/suites"
)

// request is what Build is given. Its one suite is called s.
type request struct {
	suite  string // more of the suite's keys, as YAML
	config string // the rest of cordon.yaml
	flags  string // words of the form name=value
	cases  []suites.Case
	failed []string
	gpus   []string // their names
	files  map[string]string
}

func (r request) build(t *testing.T) (*Plan, *config.Resolved) {
	t.Helper()
	t.Chdir(t.TempDir())
	write := func(name, text string) { must(t, os.WriteFile(name, []byte(text), 0o777)) }
	write("program", "")
	write(config.FileName, fmt.Sprintf("suites: {s: {kind: gtest, paths: program, %s}}\n%s", r.suite, r.config))
	for name, text := range r.files {
		write(name, text)
	}
	flags := map[string][]string{}
	for word := range strings.FieldsSeq(r.flags) {
		name, value, _ := strings.Cut(word, "=")
		flags[name] = append(flags[name], value)
	}
	cfg, err := config.Resolve(flags, func(string) string { return "" })
	must(t, err)
	groups, err := Groups(&cfg.File, nil)
	must(t, err)
	sources, err := groups[0].Sources(cfg, nil, nil)
	must(t, err)
	for _, s := range sources {
		s.Listing.Cases = r.cases
		s.List = func(again *Source) error { again.Listing.Cases = r.cases; return nil }
	}
	failed := map[string]bool{}
	for _, id := range r.failed {
		failed[id] = true
	}
	p, err := Build(cfg, sources, nil, failed, nil, r.gpus)
	must(t, err)
	return p, cfg
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func named(names string) (cases []suites.Case) {
	for name := range strings.FieldsSeq(names) {
		cases = append(cases, suites.Case{Name: name})
	}
	return cases
}

// entryCase returns a build system's test, whose entry is its name up to any "/".
func entryCase(name string, needs suites.Needs) suites.Case {
	needs.Entry, _, _ = strings.Cut(name, "/")
	return suites.Case{Name: name, Needs: &needs}
}

func unlistable(name string) suites.Case {
	return suites.Case{Name: name, Settled: &suites.Outcome{Status: result.Error}}
}

// fixtureCases is a fixture with two users, and a test that has no need of it.
func fixtureCases() []suites.Case {
	user := suites.Needs{Requires: []string{"open"}, Cleanup: []string{"close"}}
	return []suites.Case{
		entryCase("open", suites.Needs{}), entryCase("read", user), entryCase("write", user),
		entryCase("close", suites.Needs{After: []string{"open", "read", "write"}}), entryCase("other", suites.Needs{}),
	}
}

// ids returns the plan's ids without the suite's name.
func ids(p *Plan) string {
	var ids []string
	for _, t := range p.Tests {
		ids = append(ids, strings.TrimPrefix(t.ID, "s::"))
	}
	return strings.Join(ids, " ")
}

func TestSelection(t *testing.T) {
	hyphens := named("unit unit-sort-small unit-sort-large")
	split := []suites.Case{entryCase("a", suites.Needs{}), entryCase("a-b/X", suites.Needs{}), entryCase("a-b/Y", suites.Needs{})}
	after := func(name, earlier string) suites.Case { return entryCase(name, suites.Needs{After: []string{earlier}}) }
	chain := []suites.Case{entryCase("draw", suites.Needs{}), after("scale", "draw"), after("check", "scale"), after("publish", "check")}
	broken := append(named("f.py::a f.py::b"), unlistable("g.py"))
	for name, c := range map[string]struct {
		request
		want  string
		warns bool
	}{
		"each matrix value and tool": {request: request{suite: "matrix: {M: [1, 2]}", flags: "tool=memcheck,racecheck", cases: named("a")},
			want: "a@M=1@memcheck a@M=1@racecheck a@M=2@memcheck a@M=2@racecheck"},
		"a name is no pattern":                 {request: request{flags: "filter=a*", cases: named("a* ab")}, want: "a*"},
		"an id":                                {request: request{suite: "matrix: {M: [1, 2]}", flags: "filter=s::a@M=2", cases: named("a b")}, want: "a@M=2"},
		"a hyphen that leaves out":             {request: request{flags: "filter=*-*large", cases: hyphens}, want: "unit unit-sort-small"},
		"a hyphen in a name":                   {request: request{flags: "filter=unit-sort*", cases: hyphens}, want: "unit unit-sort-small unit-sort-large", warns: true},
		"a hyphen with nothing to do":          {request: request{flags: "filter=unit-*slow", cases: hyphens}, want: "unit"},
		"a hyphen in an entry's name":          {request: request{flags: "filter=a-b", cases: split}, want: "a-b/X a-b/Y"},
		"a fixture comes along":                {request: request{flags: "filter=read", cases: fixtureCases()}, want: "open read close"},
		"a pattern keeps what can't be listed": {request: request{flags: "filter=*::a", cases: broken}, want: "f.py::a g.py"},
		"a name does not":                      {request: request{flags: "filter=f.py::a", cases: broken}, want: "f.py::a"},

		"--lf":                          {request: request{flags: "lf=1 memcheck=1", cases: named("a b"), failed: []string{"s::b"}}, want: "b@memcheck"},
		"--lf without failures":         {request: request{flags: "lf=1", cases: named("a b"), failed: []string{"s::gone", "t::a"}}, want: "a b", warns: true},
		"--lf with a test that is gone": {request: request{flags: "lf=1", cases: named("a b"), failed: []string{"s::a", "s::gone"}}, want: "a", warns: true},
		"--lf with another suite's":     {request: request{flags: "lf=1", cases: named("a b"), failed: []string{"s::a", "t::b"}}, want: "a"},
		"--lf with a chain":             {request: request{flags: "lf=1", cases: chain, failed: []string{"s::check"}}, want: "draw scale check"},
		"--lf with a chain cut short":   {request: request{flags: "lf=1 filter=-draw", cases: chain, failed: []string{"s::check"}}, want: "scale check"},
		"--lf with a fixture's user":    {request: request{flags: "lf=1", cases: fixtureCases(), failed: []string{"s::read"}}, want: "open read close"},
		"--lf with a clean-up":          {request: request{flags: "lf=1", cases: fixtureCases(), failed: []string{"s::close"}}, want: "open read write close"},
		"--lf with a broken file":       {request: request{flags: "lf=1", cases: broken, failed: []string{"s::f.py::a"}}, want: "f.py::a g.py"},
		"--lf with a mended file":       {request: request{flags: "lf=1", cases: named("f.py::a g.py::b"), failed: []string{"s::g.py"}}, want: "g.py::b"},
		"--lf with a mended program":    {request: request{flags: "lf=1", cases: named("a b"), failed: []string{"s::a", "s::s"}}, want: "a b"},
		"--lf with an entry now whole":  {request: request{flags: "lf=1", cases: named("e f"), failed: []string{"s::e/X"}}, want: "e"},
		"--lf with a name in another":   {request: request{flags: "lf=1", cases: named("e e/X"), failed: []string{"s::e"}}, want: "e"},
	} {
		t.Run(name, func(t *testing.T) {
			p, _ := c.build(t)
			if got := ids(p); got != c.want || (len(p.Warnings) > 0) != c.warns {
				t.Errorf("got %q, want %q; warnings %q", got, c.want, p.Warnings)
			}
		})
	}
}

func TestOnlyAReplacedFailureIsOutdated(t *testing.T) {
	p, _ := request{flags: "filter=f.py*", cases: named("f.py::a g.py::b"), failed: []string{"s::f.py", "s::g.py", "s::h.py", "s::f.py::a"}}.build(t)
	if want := []string{"s::f.py"}; !slices.Equal(p.Outdated, want) {
		t.Errorf("got %q, want %q", p.Outdated, want)
	}
}

func TestNothingSelected(t *testing.T) {
	p, _ := request{flags: "filter=Graph.Colour", cases: named("Graph.Color Other.Test")}.build(t)
	if problem := result.ProblemOf(p.Empty()); problem.Code != result.ExitNoTests || !strings.Contains(problem.Message, "nearest: Graph.Color") || p.Deselected != 2 {
		t.Errorf("got %+v, with %d deselected", problem, p.Deselected)
	}
}

func TestEachFilterMustMatch(t *testing.T) {
	for flags, want := range map[string]string{
		"filter=a filter=b filter=-c":   "",
		"filter=a filter=a* filter=b:c": "",
		"filter=a filter=bb":            "--filter bb matches none of the 2 tests; the nearest: b",
		"filter=c* filter=a filter=d":   "--filter 'c*' d matches none",
	} {
		p, _ := request{flags: flags, cases: named("a b")}.build(t)
		if err := p.Empty(); (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", flags, err, want)
		}
	}
}

func TestOverridesApplyInOrder(t *testing.T) {
	p, _ := request{suite: "timeout: 5", flags: "timeout=1", cases: named("a b c"), config: `overrides:
  - {filter: [a, b], timeout: 7, env: {X: 1}}
  - {filter: b, timeout: 9, skip: why}`}.build(t)
	var got []string
	for _, test := range p.Tests {
		got = append(got, fmt.Sprint(test.Timeout, test.Env, test.Case.Settled != nil))
	}
	if diff := cmp.Diff([]string{"7s [X=1] false", "9s [X=1] true", "5s [] false"}, got); diff != "" {
		t.Error(diff)
	}
}

func TestShards(t *testing.T) {
	timings := map[string]string{"t.json": `{"version": 1, "tests": [{"id": "s::a@memcheck", "tool": "memcheck", "status": "passed", "duration_s": 9},
		{"id": "s::b", "status": "passed", "duration_s": 1}, {"id": "s::c", "status": "failed", "duration_s": 1}]}`}
	for name, c := range map[string]struct {
		request
		want []string
	}{
		"by count":                {request{cases: named("d c b a")}, []string{"c a", "d b"}},
		"by time, under any tool": {request{flags: "timings=t.json", files: timings, cases: named("a b c new")}, []string{"a", "b c new"}},
		"a fixture is repeated":   {request{cases: fixtureCases()}, []string{"open write close other", "open read close"}},
	} {
		t.Run(name, func(t *testing.T) {
			digests := map[string]bool{}
			for i, want := range c.want {
				r := c.request
				r.flags += fmt.Sprintf(" shard=%d/2", i+1)
				p, _ := r.build(t)
				if digests[p.Shard.Plan] = true; ids(p) != want {
					t.Errorf("shard %d has %q, want %q", i+1, ids(p), want)
				}
			}
			if len(digests) != 1 {
				t.Error("the shards disagree on their plan")
			}
		})
	}
}

func TestGatesExpectWhatTheSelectionCovers(t *testing.T) {
	files := map[string]string{"b.json": `{"version": 1, "tests": [
		{"id": "s::A.kept", "suite": "s", "name": "A.kept", "status": "passed"},
		{"id": "s::A.gone", "suite": "s", "name": "A.gone", "status": "failed"},
		{"id": "s::A.skipped", "suite": "s", "name": "A.skipped", "status": "skipped"},
		{"id": "s::B.other", "suite": "s", "name": "B.other", "status": "passed"}]}`}
	for flags, want := range map[string][]string{
		"":                     {"s::A.kept", "s::A.gone", "s::B.other"},
		"filter=A.*":           {"s::A.kept", "s::A.gone"},
		"filter=A.* keyword=k": {"s::A.kept"},
	} {
		p, cfg := request{flags: flags, files: files, cases: named("A.kept A.skipped B.other")}.build(t)
		baseline, err := result.ReadJSON("b.json")
		must(t, err)
		if got := p.Gates(cfg, baseline).Expected; !slices.Equal(got, want) {
			t.Errorf("%q: got %q, want %q", flags, got, want)
		}
	}
}

func TestDigestFollowsTheProgram(t *testing.T) {
	p, _ := request{cases: named("a")}.build(t)
	before := p.Digest()
	if p.Digest() != before {
		t.Fatal("it changes by itself")
	}
	must(t, os.Chtimes("program", time.Time{}, time.Unix(1, 0)))
	if p.Digest() == before {
		t.Error("it is the same for a rebuilt program")
	}
}

func TestLinesToPaste(t *testing.T) {
	chain := []suites.Case{entryCase("e0", suites.Needs{})}
	for i := range maxFilters {
		chain = append(chain, entryCase(fmt.Sprint("e", i+1), suites.Needs{After: []string{fmt.Sprint("e", i)}}))
	}
	for name, c := range map[string]struct {
		request
		want string // of the last test, after "cordon run s"
	}{
		"a name, quoted":       {request{flags: "jobs=4 tool=memcheck,racecheck", cases: named("a[1]")}, " --filter 'a[1]' --tool racecheck"},
		"a matrix value":       {request{suite: "matrix: {M: [1, 2]}", cases: named("a")}, " --filter s::a@M=2"},
		"a whole program":      {request{cases: []suites.Case{unlistable("s")}}, ""},
		"a fixture's user":     {request{cases: fixtureCases()[:3]}, " --filter write"},
		"a clean-up":           {request{flags: "filter=read jobs=4", cases: fixtureCases()}, " --filter open --filter read --filter close --jobs 4"},
		"a chain":              {request{cases: chain[:3]}, " --filter e1 --filter e0 --filter e2"},
		"a chain that is long": {request{flags: "filter=e*", cases: chain}, " --filter 'e*'"},
	} {
		t.Run(name, func(t *testing.T) {
			p, _ := c.build(t)
			if got, want := p.Tests[len(p.Tests)-1].Repro, "cordon run s"+c.want; got != want {
				t.Errorf("got  %s\nwant %s", got, want)
			}
		})
	}
}

func TestLineForSeveralTests(t *testing.T) {
	p, _ := request{flags: "isolate=batch jobs=8 filter=*", cases: named("a b c")}.build(t)
	if got, want := p.Repro([]string{"s::a", "s::c"}), "cordon run s --filter s::a --filter s::c --jobs 1 --isolate batch"; got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
	if got, want := p.Repro(make([]string, maxFilters+1)), "cordon run s --filter '*' --jobs 1 --isolate batch"; got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestAGPUModelIsWholeWordsOfItsName(t *testing.T) {
	for model, want := range map[string]bool{"A100": true, "a100-sxm4": true, "A*00": true, "[L4, NVIDIA A100]": true, "A10": false, "H100": false} {
		p, _ := request{
			config: "overrides: [{gpu-model: " + model + ", serial: true}]", cases: named("a"), gpus: []string{"NVIDIA A100-SXM4-80GB"},
		}.build(t)
		if got := p.Tests[0].Serial; got != want {
			t.Errorf("%s matches: %t, want %t", model, got, want)
		}
	}
}

func TestAnOverrideChangesNoOtherTestThatSharedItsSettings(t *testing.T) {
	p, _ := request{suite: "lock: x", config: "overrides: [{filter: 'a*', lock: y}]", cases: named("a1 a2 b")}.build(t)
	a1, a2, b := p.Tests[0], p.Tests[1], p.Tests[2]
	if a1.Settings != a2.Settings || len(a1.Locks) != 2 || len(b.Locks) != 1 {
		t.Errorf("the settings are %p %v, %p %v and %v", a1.Settings, a1.Locks, a2.Settings, a2.Locks, b.Locks)
	}
}

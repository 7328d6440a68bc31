package junit_test

import (
	"bytes"
	"encoding/xml"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/cordon-ci/cordon/internal/report/explain/explaintest"
	"github.com/cordon-ci/cordon/internal/result"
	"github.com/cordon-ci/cordon/junit"
)

const xsd = "../../shared/public/junit-10.xsd"

type counts struct {
	Tests    int `xml:"tests,attr"`
	Failures int `xml:"failures,attr"`
	Errors   int `xml:"errors,attr"`
}

type element struct {
	XMLName xml.Name
	Message string `xml:"message,attr"`
	Type    string `xml:"type,attr"`
	Text    string `xml:",chardata"`
	Trace   string `xml:"stackTrace"`
}

type testcase struct {
	Name     string    `xml:"name,attr"`
	Class    string    `xml:"classname,attr"`
	File     string    `xml:"file,attr"`
	Line     int       `xml:"line,attr"`
	Elements []element `xml:",any"`
}

func (c testcase) outcome() string {
	var parts []string
	for _, e := range c.Elements {
		parts = append(parts, strings.TrimSpace(e.XMLName.Local+" "+e.Type))
	}
	return strings.Join(parts, ", ")
}

type report struct {
	counts
	Suites []struct {
		counts
		Cases      []testcase `xml:"testcase"`
		Properties []struct {
			Name  string `xml:"name,attr"`
			Value string `xml:"value,attr"`
		} `xml:"properties>property"`
	} `xml:"testsuite"`
	cases []testcase
	raw   []byte
}

type fataler interface {
	Helper()
	Fatalf(string, ...any)
}

// write returns run's report, having checked what holds for every report.
func write(t fataler, run *result.Run, strict bool) report {
	t.Helper()
	var out bytes.Buffer
	if err := junit.Write(&out, run, junit.Options{Strict: strict}); err != nil {
		t.Fatalf("write: %v", err)
	}
	r := report{raw: out.Bytes()}
	if err := xml.Unmarshal(r.raw, &r); err != nil {
		t.Fatalf("malformed: %v", err)
	}
	seen := map[[2]string]bool{}
	var total counts
	for _, s := range r.Suites {
		var sum counts
		for _, c := range s.Cases {
			key := [2]string{c.Class, c.Name}
			if seen[key] || len(c.Elements) > 1 || strings.Contains(c.Class, ".") {
				t.Fatalf("a reader would drop or misread %+v", c)
			}
			seen[key] = true
			for _, n := range []*counts{&sum, &total} {
				n.Tests++
				if strings.HasPrefix(c.outcome(), "failure") {
					n.Failures++
				} else if strings.HasPrefix(c.outcome(), "error") {
					n.Errors++
				}
			}
		}
		if sum != s.counts {
			t.Fatalf("a suite says %+v and holds %+v", s.counts, sum)
		}
		r.cases = append(r.cases, s.Cases...)
	}
	if total != r.counts || len(r.Suites) == 0 {
		t.Fatalf("the root says %+v and holds %+v in %d suites", r.counts, total, len(r.Suites))
	}
	if run.ExitCode != result.ExitOK && total.Failures+total.Errors == 0 {
		t.Fatalf("the report is green at exit code %d", run.ExitCode)
	}
	return r
}

func outcomes(r report) (all []string) {
	for _, c := range r.cases {
		all = append(all, c.outcome())
	}
	return all
}

func TestStatuses(t *testing.T) {
	run := explaintest.Mixed(t, 9)
	want := []string{
		"failure failed", "failure crashed", "failure timeout", "error error", "flakyFailure flaky",
		"system-out", "skipped skipped", "skipped xfailed", "skipped notrun",
	}
	r := write(t, run, false)
	if diff := cmp.Diff(want, outcomes(r)); diff != "" {
		t.Fatal(diff)
	}
	first := r.cases[0]
	if first.File != "test/graph_test.cu" || first.Line != 40 || first.Name != "Graph.Case0" || first.Class != "graph_test" {
		t.Errorf("got %+v", first)
	}
	if e, diagnosis := first.Elements[0], run.Tests[0].Diagnosis; e.Message != diagnosis || !strings.HasPrefix(e.Text, diagnosis) || !strings.HasSuffix(e.Text, run.Tests[0].Repro) {
		t.Errorf("want the diagnosis first and the line to paste last, got %+v", e)
	}
	if trace := r.cases[4].Elements[0].Trace; !strings.Contains(trace, "the first try went wrong") {
		t.Errorf("the flaky test lacks its failure: %q", trace)
	}

	run.FlakyFails, want[4] = true, "failure flaky"
	if diff := cmp.Diff(want, outcomes(write(t, run, false))); diff != "" {
		t.Error(diff)
	}
}

func TestProperties(t *testing.T) {
	got := map[string]string{}
	for _, p := range write(t, explaintest.Mixed(t, 9), true).Suites[0].Properties {
		got[p.Name] = p.Value
	}
	want := map[string]string{
		"cordon": "1.0.0", "gpu": "2 x NVIDIA H100 (80 GiB)", "driver": "580.65", "sanitizer": "2025.3.1", "tools": "memcheck",
		"commit": "0123456789abcdef", "exit_code": "1", "suppressed_findings": "1", "gone.1": "race in demo::reduce at reduce.cu:7",
		"rule.vendor-probe": "3 hits", "rule.old-race": "unused, expires soon, on 2026-03-09",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestToolAndMatrixAreInTheName(t *testing.T) {
	run := explaintest.Passing(1)
	run.Tests[0].ID += "@MODE=a@racecheck"
	if got := write(t, run, false).cases[0].Name; got != "Graph.Case0@MODE=a@racecheck" {
		t.Errorf("got %q", got)
	}
}

func TestWhatIsNoTestHasASuiteOfItsOwn(t *testing.T) {
	run := explaintest.Passing(2)
	run.ExitCode = result.ExitInterrupted
	run.Problems = []result.Problem{{Code: result.ExitInterrupted, Message: "out of run time"}}
	run.Incidents = []result.Incident{{Message: "Xid 43", Warning: true}, {Message: "Xid 31", Suspects: []string{"a::b"}}}
	r := write(t, run, false)
	if len(r.Suites) != 2 || r.Suites[0].counts != (counts{Tests: 2}) || r.Suites[1].counts != (counts{Tests: 2, Errors: 2}) {
		t.Fatalf("got %s", r.raw)
	}
	if !strings.Contains(r.cases[2].Elements[0].Text, "a::b") || r.cases[3].Elements[0].Text != "out of run time" {
		t.Errorf("got %s", r.raw)
	}
}

// anyRun draws a run with awkward text all through it.
func anyRun(t *testing.T, rt *rapid.T) *result.Run {
	piece := rapid.OneOf(
		rapid.SampledFrom([]string{explaintest.Awkward, "]]>", "]]", ">", "\x1b", "\x00", "\xc3", "\ufffe", ".", "::", strings.Repeat("é", 4000)}),
		rapid.String(),
		rapid.Map(rapid.SliceOf(rapid.Byte()), func(b []byte) string { return string(b) }),
	)
	text := rapid.Map(rapid.SliceOfN(piece, 0, 4), func(s []string) string { return strings.Join(s, "") })
	run := explaintest.Hostile(t, text.Draw(rt, "text"))
	run.Tests = run.Tests[:rapid.IntRange(0, len(run.Tests)).Draw(rt, "tests")]
	for i := range run.Tests {
		r := &run.Tests[i]
		r.Status = rapid.SampledFrom(result.Statuses).Draw(rt, "status")
		r.Duration = result.Seconds(rapid.Float64Range(0, 1e6).Draw(rt, "duration"))
		r.Suite, r.Message = text.Draw(rt, "suite"), text.Draw(rt, "message")
	}
	if rapid.Bool().Draw(rt, "only tests") {
		run.Problems, run.Incidents = nil, nil
	}
	run.FlakyFails = rapid.Bool().Draw(rt, "flaky fails")
	return run
}

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1") // The command line may choose another.
	os.Exit(m.Run())
}

func TestAnyRunIsWellFormed(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		run := anyRun(t, rt)
		r := write(rt, run, false)
		tests := 0
		for _, c := range r.cases {
			if c.Class != "cordon" {
				tests++
			}
		}
		if tests != len(run.Tests) {
			rt.Fatalf("%d cases for %d tests", tests, len(run.Tests))
		}
	})
}

func TestAnyStrictReportValidates(t *testing.T) {
	if _, err := os.Stat(xsd); err != nil {
		t.Skip("the schema is not at hand: ", err)
	}
	if _, err := exec.LookPath("xmllint"); err != nil {
		t.Skip(err)
	}
	validate := func(report []byte) ([]byte, error) {
		cmd := exec.Command("xmllint", "--noout", "--nonet", "--schema", xsd, "-")
		cmd.Stdin = bytes.NewReader(report)
		return cmd.CombinedOutput()
	}
	if _, err := validate(write(t, explaintest.Mixed(t, 9), false).raw); err == nil {
		t.Fatal("the schema accepts file and line, so it checks too little")
	}
	rapid.Check(t, func(rt *rapid.T) {
		if out, err := validate(write(rt, anyRun(t, rt), true).raw); err != nil {
			rt.Fatalf("%v: %.2000s", err, out)
		}
	})
}

func TestStaysUnder30MB(t *testing.T) {
	log := explaintest.Log(t, strings.Repeat("]]>]]>]]>\x00\n", 1<<16))
	for _, c := range []struct{ tests, failEvery, nameLength int }{{100_000, 1, 0}, {100_000, 500, 170}, {600, 1, 0}} {
		t.Run(fmt.Sprintf("%+v", c), func(t *testing.T) {
			t.Parallel()
			run := explaintest.Passing(c.tests)
			for i := range run.Tests {
				run.Tests[i].ID += strings.Repeat("n", c.nameLength)
				if i%c.failEvery == 0 {
					explaintest.Fail(&run.Tests[i], log)
				}
			}
			r := write(t, run, false)
			if len(r.raw) >= 30e6 || r.Tests != c.tests || r.Failures != c.tests/c.failEvery {
				t.Errorf("%d bytes, %+v", len(r.raw), r.counts)
			}
			if text := r.cases[0].Elements[0].Text; !strings.Contains(text, "colors[row + 1]") {
				t.Errorf("the first failure is not told in full: %.500s", text)
			}
			if last := r.cases[c.tests-c.failEvery].Elements[0]; !strings.HasPrefix(last.Message, "Under memcheck") {
				t.Errorf("the last failure says nothing: %+v", last)
			}
		})
	}
}

func TestWriteError(t *testing.T) {
	r, w := io.Pipe()
	r.CloseWithError(syscall.ENOSPC)
	if err := junit.Write(w, explaintest.Passing(1), junit.Options{}); !errors.Is(err, syscall.ENOSPC) {
		t.Errorf("got %v", err)
	}
}

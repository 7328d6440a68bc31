package baseline

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/cordon-ci/cordon/internal/check/finding"
	"github.com/cordon-ci/cordon/internal/result"
)

func TestABaselineExcusesOnlyWhatWasOpenInIt(t *testing.T) {
	var earlier result.Earlier
	if err := json.Unmarshal([]byte(`{"version": 1, "findings": [{"signature": "saved"}],
		"tests": [{"findings": [{"signature": "test"}, {"signature": "hidden", "suppressed_by": "rule"}]}],
		"incidents": [{"findings": [{"signature": "incident"}]}]}`), &earlier); err != nil {
		t.Fatal(err)
	}
	for tolerate, want := range map[bool][]string{
		false: {"known saved", "known test", "known incident", "new hidden", "new other"},
		true:  {"new hidden", "new other"},
	} {
		findings := []result.Finding{
			{Signature: "saved"}, {Signature: "test"}, {Signature: "incident"},
			{Signature: "hidden"}, {Signature: "other"}, {Signature: "noise", SuppressedBy: "rule"},
		}
		New(List(&earlier)).Mark(findings, tolerate)
		var got []string
		for _, f := range result.Open(findings) {
			got = append(got, f.Baseline+" "+f.Signature)
		}
		if !slices.Equal(got, want) {
			t.Errorf("tolerate %t: %q are open, want %q", tolerate, got, want)
		}
	}
}

func bug(kernel, file string, line int, source string) result.Finding {
	f := result.Finding{Kind: finding.Race, Kernel: kernel, File: file, Line: line, Source: source}
	f.Signature = finding.Signature(&f)
	return f
}

func TestMovedOrNew(t *testing.T) {
	file := filepath.Join(t.TempDir(), "k.cu")
	if err := os.WriteFile(file, []byte("once();\ntwice();\n  twice();\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	at := func(line int, source string) result.Finding { return bug("a::k", file, line, source) }
	asserting := func(line int, text string) result.Finding { f := at(line, ""); f.Assertion = text; return f }
	type findings = []result.Finding
	for name, c := range map[string]struct {
		known result.Finding // of the test "old"
		test  string
		now   findings
		want  string
	}{
		"the same line in another test":      {at(10, ""), "other", findings{at(10, "")}, "known"},
		"moved":                              {at(10, ""), "old", findings{at(12, "")}, "known"},
		"moved, with two callers":            {at(10, ""), "old", findings{at(12, ""), at(12, "")}, "known known"},
		"another line in another test":       {at(10, ""), "other", findings{at(12, "")}, "new"},
		"a second line, above":               {at(10, ""), "old", findings{at(8, ""), at(10, "")}, "new known"},
		"moved, and a second line":           {at(10, ""), "old", findings{at(12, ""), at(14, "")}, "known new"},
		"pushed down by a new bug":           {at(10, "once();"), "old", findings{at(10, "new();"), at(11, "once();")}, "new known"},
		"replaced by a new bug":              {at(10, "once();"), "old", findings{at(12, "new();")}, "new"},
		"replaced by another assert":         {asserting(10, "i < n"), "old", findings{asserting(12, "n > 0")}, "new"},
		"reformatted":                        {at(10, "a=b;"), "old", findings{at(10, "a = b;")}, "known"},
		"moved, in another test, by text":    {at(10, "once();"), "other", findings{at(1, "once();")}, "known"},
		"a copy of the line in another test": {at(2, "twice();"), "other", findings{at(3, "twice();")}, "new"},
		"a namesake in another namespace":    {at(10, ""), "old", findings{bug("b::k", file, 10, "")}, "new"},
		"without its namespace, as in XML":   {at(10, ""), "old", findings{bug("k", file, 10, "")}, "known"},
	} {
		New([]result.KnownFinding{{Finding: c.known, Tests: []string{"old"}}}).Mark(c.now, true, c.test)
		var got []string
		for _, f := range c.now {
			got = append(got, f.Baseline)
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%s: %v, want %s", name, got, c.want)
		}
	}
}

func TestAFindingIsGoneOnlyIfItsTestsRan(t *testing.T) {
	known := func(kernel string, tests ...string) result.KnownFinding {
		return result.KnownFinding{Finding: bug(kernel, "k.cu", 1, ""), Tests: tests}
	}
	run := &result.Run{Tests: []result.Result{
		{Test: result.Test{ID: "ran"}, Status: result.Passed, Findings: []result.Finding{bug("moved", "k.cu", 5, "")}},
		{Test: result.Test{ID: "skipped"}, Status: result.Skipped},
	}}
	gone := New([]result.KnownFinding{known("moved", "ran"), known("fixed", "ran"), known("unproven", "ran", "skipped"), known("unlisted", "deleted")}).Gone(run)
	if len(gone) != 1 || gone[0].Kernel != "fixed" {
		t.Errorf("gone are %v", gone)
	}
}

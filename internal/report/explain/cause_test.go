package explain

import (
	"fmt"
	"slices"
	"testing"

	"github.com/cordon-ci/cordon/internal/result"
)

func TestKernelsComeFirstAndExplainFailuresUnderOtherTools(t *testing.T) {
	run := &result.Run{}
	fail := func(name, tool, cause string, findings ...result.Finding) {
		run.Tests = append(run.Tests, result.Result{
			Test: result.Test{ID: name + "@" + tool, Tool: tool}, Status: result.Failed, Cause: cause, Findings: findings,
		})
	}
	for _, name := range []string{"a", "b", "c"} {
		fail(name, "memcheck", "wrong sum")
		fail(name, "initcheck", "wrong sum")
	}
	fail("leak", "memcheck", "leak", result.Finding{Kind: "leak"})
	fail("scan", "memcheck", "wrong sum")
	fail("scan", "racecheck", "race in scan", result.Finding{Kind: "race", Kernel: "scan"})
	fail("scan", "initcheck", "wrong prefix")
	fail("ring", "memcheck", "timed out after 1s in kernel ring")

	var got []string
	for _, g := range ByCause(run) {
		got = append(got, fmt.Sprintf("%s: %d of %d, first %s", g.Cause, g.Size(), len(g.Tests), g.Tests[0].ID))
	}
	want := []string{
		"race in scan: 1 of 3, first scan@racecheck",
		"timed out after 1s in kernel ring: 1 of 1, first ring@memcheck",
		"leak: 1 of 1, first leak@memcheck",
		"wrong sum: 3 of 6, first a@memcheck",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestAMessageThatBeginsWithTheTestsFileGivesItsFailingLine(t *testing.T) {
	for message, want := range map[string]int{"sum_test.cc:12: Expected equality": 12, "helper.h:3: Expected equality": 7, "exit code 1": 7} {
		r := &result.Result{Test: result.Test{File: "/src/sum_test.cc", Line: 7}, Message: message}
		if file, line := FailingLine(r); file != r.File || line != want {
			t.Errorf("%q: got %s:%d", message, file, line)
		}
	}
}

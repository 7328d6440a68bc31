package html

import (
	"bytes"
	"strings"
	"testing"

	"github.com/cordon-ci/cordon/internal/report/explain/explaintest"
	"github.com/cordon-ci/cordon/internal/result"
)

func TestLogsAreTrimmedToKeepThePageSmall(t *testing.T) {
	run := explaintest.Passing(1000)
	log := explaintest.Log(t, strings.Repeat("<<<<<<<\n", 1<<17))
	for i := range run.Tests {
		explaintest.Fail(&run.Tests[i], log)
	}
	var page bytes.Buffer
	must(t, Write(&page, run))
	if page.Len() > failuresRoom+2<<20 {
		t.Errorf("the page has %d bytes", page.Len())
	}
	if n := bytes.Count(page.Bytes(), []byte(`"r":"cordon run`)); n != len(run.Tests) {
		t.Errorf("%d tests have their line to paste, want %d", n, len(run.Tests))
	}
}

func TestMergedShardsDoNotOverlap(t *testing.T) {
	run := explaintest.Passing(6)
	for i := range run.Tests {
		a := &run.Tests[i].Attempts[0]
		a.Start, a.Slot, a.GPUs = run.Started, 0, nil
		if a.Changes.Put(result.Batch, i >= 3); a.Shared() {
			a.GPUs = []string{"GPU-of-another-host"}
		}
	}
	lanes := lanesOf(run)
	if len(lanes) != 2 || lanes[0].Rows != 3 || lanes[1].Rows != 1 {
		t.Errorf("want a row for each host and one for the batch, got %d lanes, first %+v", len(lanes), lanes[0])
	}
}

func TestAPassingTestHasNoRedBar(t *testing.T) {
	r := result.Result{Status: result.Passed, Attempts: []result.Attempt{{Status: result.Failed}, {Status: result.Passed}}}
	if first, second := colorOf(&r, &r.Attempts[0]), colorOf(&r, &r.Attempts[1]); first != "" || second != result.Passed {
		t.Errorf("its attempts are drawn as %q and %q", first, second)
	}
}

func TestAnAttemptSaysThatItsPoolsWereOn(t *testing.T) {
	a := result.Attempt{Conditions: result.Conditions{Purpose: result.Confirm}}
	first := result.Attempt{Conditions: result.Conditions{Changes: result.SetOf(result.PoolsOff)}}
	if got := attemptOf(a, first, true).How; !strings.HasSuffix(got, ", with memory pools on") {
		t.Errorf("got %q", got)
	}
}

package html

import (
	"testing"

	"github.com/cordon-ci/cordon/internal/report/explain/explaintest"
	"github.com/cordon-ci/cordon/internal/result"
)

func followKernels(t testing.TB, b *browser) {
	run := explaintest.Passing(3)
	run.Sanitize = "changed"
	run.Tests[1].Checks = []result.Check{{Tool: "racecheck", Failure: "timed out"}}
	both := result.SetOf("memcheck", "racecheck")
	run.Kernels = []result.Kernel{
		{Name: "void idle<int>()", Template: "idle", Own: true},
		{Name: "other()", Template: "other", Tests: []string{run.Tests[0].ID}},
		{Name: "void sum<float>()", Template: "sum", Own: true, Tests: []string{run.Tests[0].ID}, Wanted: both, CheckedBy: both},
		{Name: "void sum<int>()", Template: "sum", Own: true, Tests: []string{run.Tests[1].ID}, Wanted: both, CheckedBy: both[:1], Changed: result.NewCode},
	}
	b.open(save(t, run))
	b.click("#tabs a", "Kernels")
	b.shows(".row .name", "sum")
	b.counts(".row", 2)
	b.click(".chip", "unlaunched")
	b.shows(".row .name", "idle")
	b.back()
	b.click(".row .name", "sum")
	b.onScreen(".details", "not reached by racecheck: timed out")
	b.click("section > .card .name", "Graph.Case1")
	b.onScreen("h2", "Graph.Case1")
}

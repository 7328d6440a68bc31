package run

import (
	"math"
	"slices"
	"testing"

	"github.com/cordon-ci/cordon/internal/result"
)

func TestAvoidableShares(t *testing.T) {
	// Each attempt takes a second, of which the test's framework counts a fifth.
	test := func(status result.Status, purposes ...result.Purpose) []result.Result {
		r := result.Result{Status: status}
		for _, purpose := range purposes {
			r.Attempts = append(r.Attempts, result.Attempt{Conditions: result.Conditions{Purpose: purpose}, Duration: 1, Startup: 0.8})
		}
		return []result.Result{r}
	}
	four := slices.Repeat(test(result.Passed, result.First), 4)
	for _, c := range []struct {
		name              string
		results           []result.Result
		queueing          result.Seconds
		startup, contexts float64
	}{
		{name: "no GPU", results: four, startup: 0.8},
		{name: "a short wait for a context", results: four, queueing: 0.5, startup: 0.8, contexts: 0.5},
		{name: "a wait is no longer than the tests", results: four, queueing: 9, startup: 1, contexts: 1},
		{name: "too few to tell", results: four[1:]},
		{name: "failures", results: slices.Concat(four, slices.Repeat(test(result.Failed, result.First), 4)), startup: 0.4},
		{name: "reruns", results: slices.Repeat(test(result.Passed, result.First, result.Confirm), 4), startup: 0.4},
		{name: "a provoked test", results: slices.Concat(four, test(result.Passed, result.First, result.Provoke))},
	} {
		startup, contexts := avoidableShares(c.results, len(four), c.queueing)
		if math.Abs(startup-c.startup)+math.Abs(contexts-c.contexts) > 1e-9 {
			t.Errorf("%s: got shares of %v and %v, want %v and %v", c.name, startup, contexts, c.startup, c.contexts)
		}
	}
}

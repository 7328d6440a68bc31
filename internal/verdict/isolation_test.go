package verdict

import (
	"fmt"
	"testing"

	"github.com/cordon-ci/cordon/internal/result"
)

func TestIsolationIsExaminedInFewFailures(t *testing.T) {
	for name, c := range map[string]struct {
		failure result.Attempt
		reruns  int
	}{
		"plain":    {result.Attempt{Status: result.Failed}, 2 * maxExamined},
		"faults":   {result.Attempt{Status: result.Failed, Fault: "cudaErrorIllegalAddress"}, 0},
		"timeouts": {result.Attempt{Status: result.Timeout}, 0},
	} {
		var tests []Parted
		for i := range 1000 {
			a := c.failure
			if i%10 == 0 {
				a = result.Attempt{Status: result.Passed}
			}
			id := fmt.Sprint(i)
			tests = append(tests, Parted{Group: i / 10, Result: &result.Result{Test: result.Test{ID: id}, Status: a.Status, Cause: id, Attempts: []result.Attempt{a}}})
		}
		reruns := 0
		diagnoses := DiagnoseIsolation(tests, func(group []Parted) (attempts []result.Attempt) {
			reruns++
			for _, member := range group {
				attempts = append(attempts, member.Attempts[0])
			}
			return attempts
		})
		if reruns != c.reruns || len(diagnoses) > 0 {
			t.Errorf("%s: %d reruns, want %d; diagnoses %q", name, reruns, c.reruns, diagnoses)
		}
	}
}

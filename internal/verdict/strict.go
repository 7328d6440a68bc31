package verdict

import (
	"fmt"
	"slices"
	"strings"

	"github.com/cordon-ci/cordon/internal/result"
)

// markRisks adds to a result the risks that its attempts show.
func (q *inquiry) markRisks(r *result.Result) {
	q.markAdvisories(r)
	if r.HasChangingID() {
		r.Risks = append(r.Risks, result.UnstableID)
	}
	if q.latest.Risk != "" && !r.Status.Red() {
		r.Risks = append(r.Risks, q.latest.Risk)
	}
}

// strictProblem returns what --strict holds against a run, if it has any risk.
func strictProblem(run *result.Run) (p result.Problem, found bool) {
	risks, tests := slices.Clone(run.Risks), map[result.Risk][]string{}
	for i := range run.Tests {
		for _, risk := range run.Tests[i].Risks {
			if tests[risk] = append(tests[risk], run.Tests[i].ID); !slices.Contains(risks, risk) {
				risks = append(risks, risk)
			}
		}
	}
	if !slices.Contains(risks, result.AdvisoryFinding) && slices.ContainsFunc(run.Incidents, isAdvisory) {
		risks = append(risks, result.AdvisoryFinding)
	}
	var parts []string
	for _, risk := range risks {
		if ids := tests[risk]; len(ids) > 0 {
			parts = append(parts, fmt.Sprintf("%s (%s)", risk, someOf(ids)))
		} else {
			parts = append(parts, string(risk))
		}
	}
	message := "--strict fails the run for warnings that could hide a failure: " + strings.Join(parts, "; ")
	return result.Problem{Code: result.ExitFailed, Message: message}, len(risks) > 0
}

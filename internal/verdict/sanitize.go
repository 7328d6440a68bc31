package verdict

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/cordon-ci/cordon/internal/result"
)

var recorded = Change{
	Name: result.Recorded, With: "with cordon's library preloaded",
	Warning: "it passes only without cordon's library, so the kernels that it launches are not known",
}

// WithCheck returns a test's result once it has been run under a tool of --sanitize, where it
// came to the verdict again and was seen to launch these kernels.
//
// The test has passed already, so only what the tool found is held against it. Any other
// failure may be the tool's own. That blames nobody, and is no check.
func WithCheck(r, again result.Result, kernels []string) result.Result {
	found := slices.DeleteFunc(slices.Clone(again.Findings), func(f result.Finding) bool { return f.Tool != again.Tool })
	convicted := again.Status.Red() && len(result.Open(found)) > 0
	check := result.Check{Tool: again.Tool, Kernels: kernels}
	if !convicted && again.Status != result.Passed {
		check = result.Check{Tool: again.Tool, Failure: cmp.Or(headline(again.Message), string(again.Status))}
	}
	r.Checks, r.Findings = append(slices.Clone(r.Checks), check), slices.Clone(r.Findings)
	for _, f := range found {
		if (convicted || f.Excused()) && !hasBug(r.Findings, f) {
			r.Findings = append(r.Findings, f)
		}
	}
	r.Attempts = slices.Clone(r.Attempts)
	for _, a := range again.Attempts {
		a.Purpose, a.ToolName = result.Sanitize, again.Tool
		r.Attempts = append(r.Attempts, a)
	}
	if convicted && !r.Status.Red() {
		r.Status, r.Message, r.Cause, r.Log, r.Repro = result.Failed, again.Message, again.Cause, again.Log, again.Repro
		r.Details, r.Diagnosis = again.Details, again.Diagnosis
	}
	return r
}

// sanitizeRisks returns what --sanitize was to check and did not, as warnings.
func sanitizeRisks(run *result.Run) (warnings []string) {
	if run.Sanitize == "" {
		return nil
	}
	var unreached, hidden, unexplained []string
	results, own, foreign := run.ByID(), false, false
	for _, k := range run.Kernels {
		failed := k.HasFailedTest(results) // which is the bigger news
		if len(k.Unreached()) > 0 && !failed && !slices.Contains(unreached, k.Template) {
			unreached = append(unreached, k.Template)
		}
		own, foreign = own || k.Own && len(k.Tests) > 0, foreign || !k.Own
	}
	for _, r := range run.Tests {
		if r.Status.Red() {
			continue
		}
		checked := len(r.Checks) > 0 && !slices.ContainsFunc(r.Checks, func(c result.Check) bool { return !r.HasCheck(c.Tool) })
		if r.HidesLaunches() && !checked {
			hidden = append(hidden, r.ID)
		}
		for _, c := range r.Checks {
			if !r.HasCheck(c.Tool) && failedUnder(r, c.Tool) {
				unexplained = append(unexplained, r.ID+"@"+c.Tool)
			}
		}
	}
	if len(unreached) > 0 {
		warnings = append(warnings, fmt.Sprintf("--sanitize did not reach %s; `cordon kernels` says why", someOf(unreached)))
	}
	if len(hidden) > 0 {
		warnings = append(warnings, "--sanitize did not check these tests, whose kernels are not all known: "+someOf(hidden))
	}
	if len(unexplained) > 0 {
		warnings = append(warnings, "these tests failed under a tool that found nothing, which a race can cause: "+someOf(unexplained))
	}
	if foreign && !own && run.Deselected == 0 && run.Shard == nil {
		warnings = append(warnings, "--sanitize found no kernel that is the project's own; name its libraries under kernels: in cordon.yaml")
	}
	return warnings
}

// failedUnder reports whether the test's last attempt under a tool failed, though the tool worked.
func failedUnder(r result.Result, tool string) bool {
	for _, a := range slices.Backward(r.Attempts) {
		if a.Purpose == result.Sanitize && a.ToolName == tool {
			return a.Status == result.Failed && a.Unchecked == ""
		}
	}
	return false
}

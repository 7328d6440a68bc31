package run

import (
	"fmt"
	"slices"
	"strings"

	"github.com/cordon-ci/cordon/internal/check/checkers"
	"github.com/cordon-ci/cordon/internal/check/rules"
	"github.com/cordon-ci/cordon/internal/report/explain"
	"github.com/cordon-ci/cordon/internal/result"
)

// warnOfFindings adds what the checkers have to say of a result's findings.
func warnOfFindings(r *result.Result) {
	for _, f := range r.Findings {
		if caution := rules.Caution(f); caution != "" && !slices.Contains(r.Warnings, caution) {
			r.Warnings = append(r.Warnings, caution)
		}
	}
}

// offerRules gives a rule to each refused call that the test got past. The test
// may have provoked the error, to see that it is handled.
func offerRules(r *result.Result) {
	for i, f := range r.Findings {
		if !f.IsRefusedCall() || f.Excused() || !passedWith(r, f) {
			continue
		}
		r.Findings[i].Rule = rules.DraftOne(checkers.All, f, "The error is expected, and handled.")
	}
}

// passedWith reports whether the test, by its own account, passed in an attempt that had the finding.
func passedWith(r *result.Result, f result.Finding) bool {
	return slices.ContainsFunc(r.Attempts, func(a result.Attempt) bool {
		return a.Status == result.Passed && slices.ContainsFunc(a.Findings, func(g result.Finding) bool { return g.Key() == f.Key() })
	})
}

// builtinHint names the rules of cordon's own that would have excused a finding, if any would.
func builtinHint(results []result.Result) string {
	set, err := rules.LoadBuiltin(checkers.All)
	if err != nil {
		return err.Error()
	}
	var ids []string
	tests := 0
	for _, r := range results {
		open := result.Open(r.Findings)
		set.Apply(open)
		if open = slices.DeleteFunc(open, func(f result.Finding) bool { return f.SuppressedBy == "" }); len(open) > 0 {
			tests++
		}
		for _, f := range open {
			ids = append(ids, f.SuppressedBy)
		}
	}
	if tests == 0 {
		return ""
	}
	slices.Sort(ids)
	return fmt.Sprintf("--suppressions builtin would excuse findings in %s, as known noise of NVIDIA's libraries (%s)",
		explain.Count(tests, "test"), strings.Join(slices.Compact(ids), ", "))
}

package run

import (
	"slices"

	"github.com/cordon-ci/cordon/internal/check/checkers"
	"github.com/cordon-ci/cordon/internal/check/rules"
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

// offerRules gives a rule to each finding that may be no bug. A test that got past a
// refused call may have provoked the error, to see that it is handled.
func offerRules(id string, r *result.Result) {
	for i, f := range r.Findings {
		switch {
		case f.Excused():
		case f.Unless != "":
			r.Findings[i].Rule = rules.DraftOne(checkers.All, f, "No bug: "+f.Unless+".", id)
		case f.IsRefusedCall() && passedWith(r, f):
			r.Findings[i].Rule = rules.DraftOne(checkers.All, f, "The error is expected, and handled.")
		}
	}
}

// passedWith reports whether the test, by its own account, passed in an attempt that had the finding.
func passedWith(r *result.Result, f result.Finding) bool {
	return slices.ContainsFunc(r.Attempts, func(a result.Attempt) bool {
		return a.Status == result.Passed && slices.ContainsFunc(a.Findings, func(g result.Finding) bool { return g.Key() == f.Key() })
	})
}

// builtinHints says which of cordon's own rules would have excused a finding of the run.
func builtinHints(results []result.Result) []string {
	var findings []result.Finding
	for _, r := range results {
		findings = append(findings, r.Findings...)
	}
	return rules.BuiltinHints(checkers.All, findings)
}

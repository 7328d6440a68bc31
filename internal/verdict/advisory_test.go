package verdict_test

import (
	"slices"
	"syscall"
	"testing"

	"github.com/cordon-ci/cordon/internal/result"
	"github.com/cordon-ci/cordon/internal/verdict"
)

func TestAdvisoryFindings(t *testing.T) {
	type findings = []result.Finding
	undefined := result.Finding{Kind: "undefined", Signature: "u", Advisory: true, Warning: true}
	leak := result.Finding{Kind: "leak", Signature: "l", Advisory: true, Warning: true, SetsExit: true}
	race := result.Finding{Kind: "race", Signature: "r", Advisory: true, SetsExit: true}
	excused := leak
	excused.SuppressedBy = "rule"
	outlived := undefined
	outlived.Outlived = true
	failed, muted := result.Failed, result.Conditions{Tool: result.Tool{Options: result.SetOf(result.Muted)}}
	withFindings := func(a result.Attempt, f ...result.Finding) result.Attempt { a.Findings = f; return a }

	for name, c := range map[string]struct {
		attempt result.Attempt
		blamed  string // the kind of the one open finding
		again   bool
	}{
		"a pass":                        {attempt: result.Attempt{Status: result.Passed, Findings: findings{race}}},
		"the only sign":                 {attempt: result.Attempt{Status: failed, Findings: findings{undefined}}, blamed: "undefined"},
		"one that the test outlived":    {attempt: result.Attempt{Status: failed, Findings: findings{outlived}}},
		"an excused abort":              {attempt: result.Attempt{Status: result.Crashed, Signal: int(syscall.SIGABRT), Findings: findings{excused}}, again: true},
		"and another crash":             {attempt: result.Attempt{Status: result.Crashed, Signal: int(syscall.SIGSEGV), Findings: findings{excused}}},
		"what set the exit code":        {attempt: result.Attempt{Status: failed, Findings: findings{undefined, leak}}, blamed: "leak"},
		"an error beside an assertion":  {attempt: result.Attempt{Status: failed, Signs: result.SetOf(result.OwnFailure), Findings: findings{leak, race}}, blamed: "race"},
		"a leak after a fault":          {attempt: result.Attempt{Status: failed, Fault: "cudaErrorIllegalAddress", Findings: findings{leak}}},
		"a leak on a crowded GPU":       {attempt: withFindings(attempt(first("gpu"), "failed oom"), leak), again: true},
		"a leak apart from its file":    {attempt: withFindings(attempt(first("apart"), "failed"), leak), blamed: "leak"},
		"an excused exit code":          {attempt: result.Attempt{Status: failed, Findings: findings{undefined, excused}}, again: true},
		"and one that is not excused":   {attempt: result.Attempt{Status: failed, Findings: findings{excused, race}}, blamed: "race"},
		"and reports that may be lost":  {attempt: result.Attempt{Status: failed, Unchecked: "cut", Findings: findings{excused}}},
		"and a muting that had no hold": {attempt: result.Attempt{Status: failed, Conditions: muted, Findings: findings{excused}}},
	} {
		r, next := verdict.Decide(verdict.Policy{}, []result.Attempt{c.attempt})
		blamed := ""
		for _, f := range result.Open(r.Findings) {
			blamed += f.Kind
		}
		if blamed != c.blamed || (next != nil) != c.again || !c.again && r.Status != c.attempt.Status {
			t.Errorf("%s: %s for %q, and next %+v", name, r.Status, blamed, next)
		}
	}
}

func TestOneRepeatsAdvisoryIsKept(t *testing.T) {
	var sum result.Result
	for _, findings := range [][]result.Finding{nil, {{Kind: "undefined", Advisory: true}}, nil} {
		one, _ := verdict.Decide(verdict.Policy{}, []result.Attempt{{Status: result.Passed, Findings: findings}})
		sum = verdict.Repeat(sum, one)
	}
	if len(sum.Findings) != 1 || len(sum.Warnings) != 1 || !slices.Contains(sum.Risks, result.AdvisoryFinding) {
		t.Errorf("got %+v", sum)
	}
}

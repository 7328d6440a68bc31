package verdict

import (
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/cordon-ci/cordon/internal/result"
)

var known = &result.KnownFailure{Reason: "rounds up", Where: "known.yaml:2"}

func TestKnownFailures(t *testing.T) {
	xfail := Policy{XFail: known, Retries: 1}
	guarded := Policy{XFail: known, FaultTool: "memcheck"}
	for _, c := range []struct {
		policy Policy
		story  string
		status result.Status
		says   string
	}{
		{xfail, "first: failed noise", result.XFailed, "rounds up\nfailed"},
		{xfail, "first: error", result.XFailed, ""},
		{xfail, "first: timeout unchecked", result.XFailed, ""},
		{Policy{XFail: known, Diagnose: true}, "first: crashed", result.XFailed, ""},
		{xfail, "first: passed", result.Passed, "marked xfail at known.yaml:2, but passed"},
		{xfail, "first: skipped", result.Skipped, ""},
		{xfail, "first: failed oom, confirm: passed", result.Passed, "but passed"},
		{xfail, "first: failed fast, confirm: passed", result.XFailed, ""},
		{xfail, "first: failed overflow, confirm: failed leak", result.Failed, "does not cover a finding"},
		{xfail, "first: failed fault", result.Failed, "does not cover a GPU fault"},
		{xfail, "first: failed assert", result.Failed, "does not cover a GPU fault"},
		{xfail, "first: crashed xid, confirm: crashed xid", result.Crashed, "does not cover a GPU fault"},
		{guarded, "first: failed excused", result.Error, "does not cover a GPU fault"},
		{guarded, "first: failed unchecked", result.Failed, "could not check"},
		{guarded, "first: passed unchecked", result.Error, "could not check"},
		{guarded, "first: failed guard, confirm: failed", result.XFailed, ""},
		{guarded, "first: failed guard damage, memcheck: failed overrun", result.Failed, "does not cover a finding"},
		{guarded, "first: failed guard damage, memcheck: failed, recur: passed", result.Failed, "does not cover a GPU fault"},
		{Policy{XFail: known, ExpectFault: true}, "first: failed fault", result.XFailed, ""},
		{Policy{XFail: known, Fixture: true}, "first: failed", result.Failed, "other tests need it"},
		{Policy{XFail: &result.KnownFailure{Expired: true}}, "first: failed", result.Failed, ""},
	} {
		t.Run(c.story, func(t *testing.T) {
			r := tell(t, c.policy, c.story, c.status, c.says)
			if risky := slices.Contains(r.Risks, result.UnexpectedPass); risky != (c.status == result.Passed) {
				t.Errorf("risks: %v", r.Risks)
			}
		})
	}
}

// Whatever happens, xfail turns no test green that has a finding or a fault of its own.
func TestKnownFailuresEraseNoEvidence(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		play(t, func(p Policy, without result.Result) {
			p.XFail = known
			with, _ := Decide(p, without.Attempts)
			faults := !p.ExpectFault && slices.ContainsFunc(without.Attempts, func(a result.Attempt) bool {
				return a.Counts() && a.Status.Red() && a.Fault != "" && !a.Batch && !a.Guard && excusedFatal(a) == nil
			})
			if without.Status.Red() && (faults || len(result.Open(without.Findings)) > 0) && !with.Status.Red() {
				t.Fatalf("%s became %s", without.Status, with.Status)
			}
		})
	})
}

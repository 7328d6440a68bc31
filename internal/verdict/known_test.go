package verdict_test

import (
	"slices"
	"testing"

	"github.com/cordon-ci/cordon/internal/result"
	"github.com/cordon-ci/cordon/internal/verdict"
)

var known = &result.KnownFailure{Reason: "rounds up", Where: "known.yaml:2"}

func TestKnownFailures(t *testing.T) {
	xfail := verdict.Policy{XFail: known, Retries: 1}
	guarded := verdict.Policy{XFail: known, FaultTool: "memcheck"}
	for _, c := range []struct {
		policy verdict.Policy
		story  string
		status result.Status
		says   string
	}{
		{xfail, "first: failed noise", result.XFailed, "rounds up\nfailed"},
		{xfail, "first: error", result.XFailed, ""},
		{xfail, "first: timeout unchecked", result.XFailed, ""},
		{verdict.Policy{XFail: known, Diagnose: true}, "first: crashed", result.XFailed, ""},
		{xfail, "first: passed", result.Passed, "marked xfail at known.yaml:2, but passed"},
		{xfail, "first: skipped", result.Skipped, ""},
		{xfail, "gpu: failed full, confirm: passed", result.Passed, "but passed"},
		{xfail, "fast: failed, confirm: passed, recur: passed", result.XFailed, ""},
		{xfail, "first: failed overflow, confirm: failed leak", result.Failed, "does not cover a finding"},
		{xfail, "first: failed fault", result.Failed, "does not cover a GPU fault"},
		{xfail, "first: failed assert", result.Failed, "does not cover a GPU fault"},
		{xfail, "gpu: failed says-assert, confirm -shared_gpu: failed says-assert", result.Failed, "does not cover a GPU fault"},
		{xfail, "guard: failed assert, confirm: failed", result.Failed, "does not cover a GPU fault"},
		{xfail, "gpu: crashed xid, confirm: crashed xid", result.Crashed, "does not cover a GPU fault"},
		{guarded, "first: failed excused", result.Error, "does not cover a GPU fault"},
		{guarded, "first: failed unchecked", result.Failed, "could not check"},
		{guarded, "first: passed unchecked", result.Error, "could not check"},
		{guarded, "guard: failed, confirm: failed", result.XFailed, ""},
		{guarded, "guard: failed damage, memcheck: failed overrun", result.Failed, "does not cover a finding"},
		{guarded, "guard: failed damage, memcheck: failed, judge: passed, confirm: failed", result.Failed, "does not cover a GPU fault"},
		{verdict.Policy{XFail: known, ExpectFault: true}, "first: failed fault", result.XFailed, ""},
		{verdict.Policy{XFail: known, Fixture: true}, "first: failed", result.Failed, "other tests need it"},
		{verdict.Policy{XFail: &result.KnownFailure{Expired: true}}, "first: failed", result.Failed, ""},
	} {
		t.Run(c.story, func(t *testing.T) {
			r := tell(t, c.policy, c.story, c.status, c.says)
			if risky := slices.Contains(r.Risks, result.UnexpectedPass); risky != (c.status == result.Passed) {
				t.Errorf("risks: %v", r.Risks)
			}
		})
	}
}

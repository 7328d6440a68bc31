package verdict

import (
	"testing"

	"github.com/cordon-ci/cordon/internal/result"
)

func TestAFailureWithPoolsOffIsTriedWithThemOn(t *testing.T) {
	for _, c := range []struct {
		retries int
		story   string
		status  result.Status
		poolsOn bool
		says    string
	}{
		{0, "first: failed tool, confirm: passed tool, recur: failed tool", result.Passed, true, "checked less well"},
		{0, "first: failed tool capturing, confirm: passed tool, recur: failed tool capturing", result.Passed, true, "checked less well"},
		{0, "first: failed tool batch, confirm: failed tool, confirm: passed tool, recur: failed tool", result.Passed, true, "checked less well"},
		{0, "first: timeout tool fast, confirm: timeout tool, confirm: passed tool, recur: timeout tool", result.Passed, true, "checked less well"},
		{0, "first: passed tool capturing, confirm: passed tool, recur: passed tool capturing", result.Passed, true, "checked less well"},
		{0, "first: failed tool, confirm: failed tool oom, confirm: passed tool", result.Passed, true, "checked less well"},
		{0, "first: failed tool, confirm: failed tool", result.Failed, false, ""},

		// The pools are not the reason.
		{0, "first: failed tool, confirm: passed tool, recur: passed tool", result.Flaky, false, "once"},
		{1, "first: failed tool, confirm: failed tool, retry: passed tool", result.Flaky, true, "checked less well"},
		{0, "first: failed tool capturing, confirm: passed tool, recur: passed tool", result.Failed, false, "api-error"},
		{0, "first: passed tool capturing, confirm: passed tool capturing", result.Failed, false, "api-error"},
		{0, "first: passed tool capturing, confirm: passed tool, recur: passed tool", result.Failed, false, "api-error"},

		// An error that a pool could hide, as it does a copy past an array's end, stands.
		{0, "first: failed tool probing", result.Failed, false, "api-error"},
		{0, "first: failed tool, confirm: passed tool, recur: failed tool probing", result.Failed, false, "api-error"},

		// Each of the attempts is still checked.
		{0, "first: failed tool capturing overrun", result.Failed, false, "and 1 more"},
		{0, "first: failed tool unnoticed", result.Failed, false, "cudaErrorInvalidValue"},
		{0, "first: failed tool, confirm: passed tool leak", result.Failed, false, "leak"},
		{0, "first: failed tool, confirm: passed tool, recur: failed tool overrun", result.Failed, false, "invalid-write"},
	} {
		t.Run(c.story, func(t *testing.T) {
			if r := tell(t, Policy{Retries: c.retries}, c.story, c.status, c.says); r.PoolsOn != c.poolsOn {
				t.Errorf("PoolsOn is %t", r.PoolsOn)
			}
		})
	}
}

func TestARepeatedTestThatCanPassWithoutPoolsDoesNotNeedThem(t *testing.T) {
	plain := tell(t, Policy{}, "first: passed tool", result.Passed, "")
	pooled := tell(t, Policy{}, "first: failed tool, confirm: passed tool, recur: failed tool", result.Passed, "")
	for i, c := range []struct {
		first, second result.Result
		failures      int
	}{{plain, pooled, 1}, {pooled, plain, 1}, {pooled, pooled, 0}} {
		sum := Repeat(Repeat(result.Result{}, c.first), c.second)
		if failed := c.failures > 0; *sum.Repeats != (result.Repeats{Runs: 2, Failures: c.failures}) || sum.Status.Red() != failed || sum.PoolsOn == failed {
			t.Errorf("case %d: %s with %+v, and PoolsOn %t", i, sum.Status, sum.Repeats, sum.PoolsOn)
		}
	}
}

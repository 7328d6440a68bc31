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
		{0, "first: failed tool probing, confirm: passed tool, recur: failed tool probing", result.Passed, true, "checked less well"},
		{0, "first: failed tool batch, confirm: failed tool, confirm: passed tool, recur: failed tool", result.Passed, true, "checked less well"},
		{0, "first: timeout tool fast, confirm: timeout tool, confirm: passed tool, recur: timeout tool", result.Passed, true, "checked less well"},
		{0, "first: failed tool, confirm: failed tool", result.Failed, false, ""},

		// The pools are not the reason.
		{0, "first: failed tool, confirm: passed tool, recur: passed tool", result.Flaky, false, "once"},
		{1, "first: failed tool, confirm: failed tool, retry: passed tool", result.Flaky, true, "once"},
		{0, "first: failed tool probing, confirm: passed tool, recur: passed tool", result.Failed, false, "api-error"},
		{0, "first: passed tool probing", result.Failed, false, "api-error"},

		// Each of the attempts is still checked.
		{0, "first: failed tool probing overrun", result.Failed, false, "and 1 more"},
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

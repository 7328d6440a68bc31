package run

import (
	"slices"
	"testing"
	"time"

	"github.com/cordon-ci/cordon/internal/dispatch"
	"github.com/cordon-ci/cordon/internal/history"
	"github.com/cordon-ci/cordon/internal/plan"
	"github.com/cordon-ci/cordon/internal/result"
)

func TestTimeLeftCountsTheWorkUnderWay(t *testing.T) {
	quick, long := &plan.Test{Test: result.Test{ID: "quick"}}, &plan.Test{Test: result.Test{ID: "long"}}
	known := &history.History{Tests: map[string]history.Test{
		quick.ID: {Duration: result.SecondsOf(time.Millisecond)},
		long.ID:  {Duration: result.SecondsOf(10 * time.Minute)},
	}}
	e := newEstimate(slices.Values([]*plan.Test{quick, long}), known, false)
	e.count(quick.ID, result.Result{Attempts: make([]result.Attempt, 1)})
	running := []*process{nil, {Start: dispatch.Start{Tests: []*plan.Test{long}}, since: e.began}}

	for elapsed, want := range map[time.Duration]time.Duration{
		time.Minute:     9 * time.Minute,
		8 * time.Minute: 2 * time.Minute,
		time.Hour:       0, // it is overdue, so nobody knows
	} {
		if got := e.timeLeft(running, e.began.Add(elapsed)).Round(time.Second); got != want {
			t.Errorf("after %v, the time left is %v, want %v", elapsed, got, want)
		}
	}
}

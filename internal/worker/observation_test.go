package worker

import (
	"context"
	"slices"
	"testing"

	"github.com/cordon-ci/cordon/internal/plan"
	"github.com/cordon-ci/cordon/internal/result"
	"github.com/cordon-ci/cordon/suites"
)

func TestFailuresThatOutlastAStop(t *testing.T) {
	const failed, notRun = result.Failed, result.NotRun
	recorded := []suites.Outcome{{Status: failed}, {Status: result.Passed}, {Status: failed}, {Status: failed}}
	for _, c := range []struct {
		name    string
		seen    observation
		stopped bool
		want    []result.Status
	}{
		{"in the middle of a batch", observation{suspect: 2}, true, []result.Status{failed, notRun, notRun, notRun}},
		{"just after a batch", observation{suspect: -1, orderly: true}, true, []result.Status{failed, notRun, failed, notRun}},
		{"the machine failed", observation{suspect: 2}, false, []result.Status{notRun, notRun, notRun, notRun}},
	} {
		job := Job{Tests: make([]*plan.Test, len(recorded))}
		c.seen.outcomes = recorded
		c.seen.markNotRun(job, context.Canceled, c.stopped)
		var got []result.Status
		for _, o := range c.seen.outcomes {
			got = append(got, o.Status)
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%s: got %v, want %v", c.name, got, c.want)
		}
	}
}

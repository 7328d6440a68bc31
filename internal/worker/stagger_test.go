package worker

import (
	"testing"
	"time"

	"github.com/cordon-ci/cordon/internal/result"
)

func TestOnlyParentsThatAreReadyTogetherOnOneGPUWait(t *testing.T) {
	a, b := Job{GPUs: []string{"a"}}, Job{GPUs: []string{"b"}, Conditions: result.Conditions{Changes: result.SetOf(result.FastStart)}}
	var stagger stagger
	began := time.Now()
	for i, step := range []struct {
		job      Job
		at, want time.Duration
	}{
		{a, 0, 0},
		{a, 0, ContextCost},
		{Job{}, 0, 0},
		{b, 0, 0},
		{b, 0, FastContextCost},
		{a, ContextCost, ContextCost},
		{a, time.Minute, 0},
	} {
		if got := stagger.take(step.job, began.Add(step.at)); got != step.want {
			t.Errorf("step %d waits %s, want %s", i, got, step.want)
		}
	}
}

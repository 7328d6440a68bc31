package dispatch

import (
	"fmt"
	"slices"
	"testing"

	"github.com/cordon-ci/cordon/internal/config"
	"github.com/cordon-ci/cordon/internal/history"
	"github.com/cordon-ci/cordon/internal/result"
	"github.com/cordon-ci/cordon/internal/verdict"
)

func TestUntimedTestsRunInPiecesThatFollowTheirPace(t *testing.T) {
	var names []string
	for i := range 400 {
		names = append(names, fmt.Sprint(i))
	}
	for name, c := range map[string]struct {
		each  result.Seconds
		timed bool
		want  []int
	}{
		"quick tests":  {each: 0.001, want: []int{32, 256, 112}},
		"slower tests": {each: 0.099, want: []int{32, 100, 100, 100, 68}},
		"timed tests":  {each: 0.001, timed: true, want: []int{400}},
	} {
		t.Run(name, func(t *testing.T) {
			d := sharedStory(t, config.PerBatch, verdict.Policy{}, names...).dispatcher
			for _, id := range names {
				if c.timed {
					d.options.History.Tests[id] = history.Test{Batched: &c.each}
				}
			}
			var sizes []int
			for orders := d.Handle(Begin{}); !d.Done(); {
				start := orders[len(orders)-1].(Start)
				sizes = append(sizes, len(start.Tests))
				a := result.Attempt{Conditions: start.Conditions, Status: result.Passed, Duration: c.each}
				orders = d.Handle(JobEnded{Suspect: -1, Orderly: true, Attempts: slices.Repeat([]result.Attempt{a}, len(start.Tests))})
			}
			if !slices.Equal(sizes, c.want) {
				t.Errorf("batches of %v, want %v", sizes, c.want)
			}
		})
	}
}

func TestAFileEndsAtTheLimitOfFailuresOnlyIfThoseStand(t *testing.T) {
	for retries, want := range []int{2, 0} {
		s := sharedStory(t, config.PerFile, verdict.Policy{Retries: retries}, "A", "B", "C")
		s.dispatcher.options.MaxFail = 2
		s.on(Begin{}, "first A+B+C")
		if got := s.running["A+B+C"].MaxFail; got != want {
			t.Errorf("with %d retries it ends after %d failures, want %d", retries, got, want)
		}
	}
}

func TestAFrameworksOwnRerunOutlivesADroppedProcess(t *testing.T) {
	s := sharedStory(t, config.PerBatch, verdict.Policy{}, "A", "B", "C", "D")
	s.on(Begin{}, "first A+B+C+D")
	e := s.ends("A+B+C+D", notRun)
	e.Suspect, e.Attempts[0].Status, e.Attempts[2] = 2, result.Flaky, fault
	e.Attempts[0].Rerun = "it failed the first time"
	e.Attempts[2].Conditions = e.Attempts[0].Conditions
	s.on(e, "first C")
	s.on(s.ends("C", fault), "C failed", "first A+B")
	s.on(s.endsInOrder("A+B"), "A flaky", "B passed", "first D")
}

func TestLikelyBatchesFollowTheWorkThatHistoryHasSeenInBatches(t *testing.T) {
	h := &history.History{Tests: map[string]history.Test{"alone": {Duration: 100}}}
	if n := LikelyBatches(h); n != 1 {
		t.Errorf("with no batched work it expects %d", n)
	}
	h.Tests["batched"] = history.Test{Batched: new(result.Seconds(9))}
	if n := LikelyBatches(h); n != 3 {
		t.Errorf("for 9 s of work it expects %d", n)
	}
}

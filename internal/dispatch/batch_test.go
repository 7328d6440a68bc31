package dispatch

import (
	"testing"

	"github.com/cordon-ci/cordon/internal/config"
	"github.com/cordon-ci/cordon/internal/result"
	"github.com/cordon-ci/cordon/internal/verdict"
)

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

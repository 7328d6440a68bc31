package dispatch

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cordon-ci/cordon/internal/config"
	"github.com/cordon-ci/cordon/internal/history"
	"github.com/cordon-ci/cordon/internal/plan"
	"github.com/cordon-ci/cordon/internal/result"
	"github.com/cordon-ci/cordon/internal/verdict"
)

// fed gives the tests a program that asks for them one by one. A name's first letter is its file.
func fed(tests []*plan.Test) []*plan.Test {
	program := &feedable{}
	for _, t := range tests {
		t.Case.Program, t.Case.File = program, t.ID[:1]
	}
	return tests
}

func fedStory(t *testing.T, slots int, names string) *story {
	return newStory(t, plainOptions(slots, 0, verdict.Policy{}), fed(isolated(config.PerBatch, testsNamed(strings.Fields(names)...))))
}

// feed adds a test to a running job, which keeps the name that it started with.
func (s *story) feed(o Feed) string {
	for name, job := range s.running {
		if job.Slot == o.Slot && job.Fed && o.Test != nil {
			job.Tests = append(job.Tests, o.Test)
			s.running[name] = job
			return "feed " + o.Test.ID
		}
	}
	return "feed nothing"
}

func TestAFreeProcessTakesWholeFilesAndThenAPartOfOne(t *testing.T) {
	s := fedStory(t, 2, "a1 a2 a3 a4 a5 a6 b1 b2")
	s.on(Begin{}, "first a1", "first b1")
	s.on(Wants{Slot: 1}, "feed b2", "expect 2")
	s.on(Wants{Slot: 1}, "feed a4")
	s.on(Wants{Slot: 0}, "feed a2")
	s.on(Wants{Slot: 0}, "feed a3")
	s.on(Wants{Slot: 0}, "feed a6")
	s.on(Wants{Slot: 0}, "feed a5")
	s.on(Wants{Slot: 1}, "feed nothing")
	s.on(s.endsInOrder("b1"), "b1 passed", "b2 passed", "a4 passed")
}

func TestTestsThatAreKnownToBeLongGoFirstAndApart(t *testing.T) {
	s := fedStory(t, 2, "a1 a2 a3 a4")
	s.dispatcher.options.History.Tests["a3"] = history.Test{Batched: new(result.Seconds(5))}
	s.dispatcher.options.History.Tests["a4"] = history.Test{Batched: new(result.Seconds(50))}
	s.on(Begin{}, "first a4", "first a3")
}

func TestNoProcessStartsForWorkThatWillBeDoneBeforeItIsReady(t *testing.T) {
	for took, want := range map[time.Duration][]string{
		time.Millisecond: {"b1 passed"},
		time.Minute:      {"b1 passed", "first b2"},
	} {
		s := fedStory(t, 2, "a1 a2 a3 b1 b2")
		s.dispatcher.tests[0].Source.Startup = 5 * time.Second
		s.on(Begin{}, "first a1", "first b1")
		s.on(Wants{Slot: 0, Took: took}, "feed a2", "expect 2")
		s.on(s.endsInOrder("b1"), want...)
	}
}

func TestTheTestsAfterAFaultRunAloneAndThoseBeforeItLast(t *testing.T) {
	s := fedStory(t, 1, "a1 a2 a3 a4 a5")
	s.on(Begin{}, "first a1")
	s.on(Wants{}, "feed a2")
	e := s.ends("a1", notRun)
	e.Suspect, e.Attempts[1].Status, e.Attempts[1].Fault = 1, fault.Status, fault.Fault
	s.on(e, "first a2")
	s.on(s.ends("a2", fault), "a2 failed", "first a3")
	s.on(s.ends("a3", fault), "a3 failed", "first a4")
	s.on(Wants{}, "feed a5")
	s.on(Wants{}, "feed a1")
}

func TestPortionsFollowThePaceOfThisRun(t *testing.T) {
	var names []string
	for i := range 400 {
		names = append(names, fmt.Sprint(i))
	}
	for each, want := range map[result.Seconds][]int{0.001: {32, 368}, 0.099: {32, 101, 101, 101, 65}} {
		d := sharedStory(t, config.PerBatch, verdict.Policy{}, names...).dispatcher
		var sizes []int
		for orders := d.Handle(Begin{}); !d.Done(); {
			start := orders[len(orders)-1].(Start)
			sizes = append(sizes, len(start.Tests))
			a := result.Attempt{Conditions: start.Conditions, Status: result.Passed, Duration: each}
			orders = d.Handle(JobEnded{Suspect: -1, Orderly: true, Attempts: slices.Repeat([]result.Attempt{a}, len(start.Tests))})
		}
		if !slices.Equal(sizes, want) {
			t.Errorf("at %vs a test, batches of %v, want %v", each, sizes, want)
		}
	}
}

func TestAPortionLeavesWorkForEveryOtherSlot(t *testing.T) {
	s := newStory(t, plainOptions(3, 0, verdict.Policy{}), isolated(config.PerBatch, testsNamed("A", "B", "C", "D", "E")))
	s.on(Begin{}, "first A+B", "first C", "first D")
}

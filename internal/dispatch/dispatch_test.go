package dispatch

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/cordon-ci/cordon/internal/config"
	"github.com/cordon-ci/cordon/internal/plan"
	"github.com/cordon-ci/cordon/internal/result"
	"github.com/cordon-ci/cordon/internal/verdict"
)

// story tells a dispatcher of events, and checks which jobs it starts and
// which verdicts it gives.
type story struct {
	*testing.T
	dispatcher *Dispatcher
	running    map[string]Start // by the ids of their tests
}

// testsNamed returns tests of one program.
func testsNamed(names ...string) (tests []*plan.Test) {
	source, program := &plan.Source{Group: &plan.Group{}}, &batchable{}
	settings := &plan.Settings{Isolate: config.PerTest}
	for _, name := range names {
		t := &plan.Test{Source: source, Settings: settings}
		t.ID, t.Case.Program = name, program
		tests = append(tests, t)
	}
	return tests
}

func newStory(t *testing.T, o Options, tests []*plan.Test) *story {
	return &story{t, New(o, tests, func(string) *result.Result { return &result.Result{} }), map[string]Start{}}
}

func isolated(isolate config.Isolation, tests []*plan.Test) []*plan.Test {
	if tests[0].Isolate = isolate; isolate == config.PerFile {
		file := &plan.Set{Tests: tests}
		for _, t := range tests {
			t.SharedFile = file
		}
	}
	return tests
}

// sharedStory is about tests that share processes in one slot.
func sharedStory(t *testing.T, isolate config.Isolation, policy verdict.Policy, names ...string) *story {
	return newStory(t, plainOptions(1, 0, policy), isolated(isolate, testsNamed(names...)))
}

func (s *story) on(e Event, want ...string) {
	s.Helper()
	var got []string
	for _, order := range s.dispatcher.Handle(e) {
		switch o := order.(type) {
		case Start:
			var ids []string
			for _, t := range o.Tests {
				ids = append(ids, t.ID)
			}
			name := strings.Join(ids, "+")
			s.running[name] = o
			if got = append(got, fmt.Sprint(o.Purpose, " ", name)); len(o.GPUs) > 0 && !o.Changes.Has(result.SharedGPU) {
				got[len(got)-1] += " alone"
			}
		case Feed:
			got = append(got, s.feed(o))
		case Expect:
			got = append(got, fmt.Sprint("expect ", o.Failures))
		case Cancel:
			got = append(got, fmt.Sprint("cancel slot ", o.Slot))
		case Record:
			if o.Result != nil {
				got = append(got, fmt.Sprint(o.ID, " ", o.Result.Status))
			}
		}
	}
	if diff := cmp.Diff(want, got); diff != "" {
		s.Fatalf("after %s (-want +got):\n%s", describe(e), diff)
	}
}

// ends returns the end of a job, with the same attempt for each of its tests.
func (s *story) ends(name string, a result.Attempt) JobEnded {
	job := s.running[name]
	a.Conditions = job.Conditions
	for _, gpu := range job.GPUs {
		a.GPUs = append(a.GPUs, s.dispatcher.options.GPUs[gpu].UUID)
	}
	return JobEnded{Slot: job.Slot, Suspect: -1, Attempts: slices.Repeat([]result.Attempt{a}, len(job.Tests))}
}

// endsInOrder returns the orderly end of a shared process in which these tests failed.
func (s *story) endsInOrder(name string, failed ...string) JobEnded {
	e := s.ends(name, pass)
	e.Orderly = true
	for i, t := range s.running[name].Tests {
		if slices.Contains(failed, t.ID) {
			e.Attempts[i].Status = result.Failed
		}
	}
	return e
}

var (
	pass    = result.Attempt{Status: result.Passed}
	failure = result.Attempt{Status: result.Failed}
	fault   = result.Attempt{Status: result.Failed, Fault: "cudaErrorIllegalAddress"}
	notRun  = result.Attempt{Status: result.NotRun}

	diagnosing = verdict.Policy{Diagnose: true, FaultTool: "tool"}
)

// This is the example in the package's comment.
func TestAnXidIsLaidToTheTestThatRaisesItAlone(t *testing.T) {
	s := newStory(t, plainOptions(2, 1, diagnosing), testsNamed("A", "B"))
	s.on(Begin{}, "first A", "first B")
	s.on(Xid{0, 31})
	s.on(s.ends("A", pass))
	s.on(s.ends("B", pass), "confirm A alone")
	s.on(Xid{0, 31})
	s.on(s.ends("A", pass), "confirm B alone")
	s.on(s.ends("B", pass), "B passed", "diagnose A alone")
	s.on(s.ends("A", failure), "A failed")
}

func TestTheTestsOfALostGPUGoElsewhere(t *testing.T) {
	s := newStory(t, plainOptions(1, 2, diagnosing), testsNamed("A"))
	s.on(Begin{}, "first A")
	s.on(GPULost{0, "it broke"}, "cancel slot 0")
	s.on(s.ends("A", fault), "confirm A")
	if gpus := s.running["A"].GPUs; !slices.Equal(gpus, []int{1}) {
		t.Errorf("it runs again on GPUs %v", gpus)
	}
	s.on(s.ends("A", pass), "A passed")
}

func TestABatchClosesInOnItsFailure(t *testing.T) {
	s := sharedStory(t, config.PerBatch, verdict.Policy{}, "A", "B", "C", "D", "E")
	s.on(Begin{}, "first A+B+C+D+E")
	e := s.ends("A+B+C+D+E", notRun)
	e.Suspect, e.Attempts[2].Status = 2, result.Failed
	s.on(e, "confirm C")
	s.on(s.ends("C", failure), "C failed", "first A+B")
	s.on(s.ends("A+B", pass), "A passed", "B passed", "first D+E")
}

func TestTheVictimsOfAPolluterRecurInOneBatch(t *testing.T) {
	s := sharedStory(t, config.PerBatch, verdict.Policy{}, "A", "B", "C", "D")
	s.on(Begin{}, "first A+B+C+D")
	s.on(s.endsInOrder("A+B+C+D", "B", "C"), "A passed", "D passed", "confirm B")
	s.on(s.ends("B", pass), "confirm C")
	s.on(s.ends("C", pass), "recur A+B+C")
	s.on(s.endsInOrder("A+B+C", "B", "C"), "confirm B")
	s.on(s.ends("B", pass), "confirm C")
	s.on(s.ends("C", pass), "confirm B")
	s.on(s.ends("B", pass), "confirm C")
	s.on(s.ends("C", pass), "recur A+B+C")
	s.on(s.endsInOrder("A+B+C", "B", "C"), "B passed", "probe B+C")
	s.on(s.endsInOrder("B+C", "C"), "C passed")
}

func TestTheFailuresOfAFileAreRetriedInOneProcessOfAllOfIt(t *testing.T) {
	s := sharedStory(t, config.PerFile, verdict.Policy{Retries: 1}, "A", "B", "C", "D", "E")
	s.on(Begin{}, "first A+B+C+D+E")
	s.on(s.endsInOrder("A+B+C+D+E", "B", "D"), "A passed", "C passed", "E passed", "retry A+B+C+D+E")
	s.on(s.endsInOrder("A+B+C+D+E", "D"), "B flaky", "D failed")
}

func TestTheTestsThatACrashPartsAreJudgedTogetherAgain(t *testing.T) {
	s := sharedStory(t, config.PerFile, verdict.Policy{}, "A", "B", "C", "D")
	s.on(Begin{}, "first A+B+C+D")
	e := s.ends("A+B+C+D", notRun)
	e.Suspect, e.Attempts[1].Status = 1, result.Crashed
	s.on(e, "B crashed", "first A")
	s.on(s.ends("A", pass), "first C+D")
	s.on(s.endsInOrder("C+D"), "confirm A+C+D")
	s.on(s.endsInOrder("A+C+D", "D"), "A passed", "C passed", "D failed")
}

func TestARetryGoesToAnotherGPU(t *testing.T) {
	tests := testsNamed("A", "B")
	tests[0].Retries = 1
	s := newStory(t, plainOptions(2, 2, verdict.Policy{Retries: 1}), tests)
	s.on(Begin{}, "first A", "first B")
	s.on(s.ends("A", failure), "retry A")
	if got, busy := s.running["A"].GPUs, s.running["B"].GPUs; !slices.Equal(got, busy) {
		t.Errorf("it runs again on GPU %v, and not beside B on %v", got, busy)
	}
}

func TestALongLineForALockHoldsUpNoOtherTest(t *testing.T) {
	var names []string
	for i := range 2 * lookahead {
		names = append(names, fmt.Sprint(i))
	}
	locked := testsNamed(names...)
	locked[0].Locks = []string{"port"}
	s := newStory(t, plainOptions(2, 0, verdict.Policy{}), append(locked, testsNamed("free")...))
	s.on(Begin{}, "first 0", "first free")
	s.on(s.ends("free", pass), "free passed")
	s.on(s.ends("0", pass), "0 passed", "first 1")
}

func TestAFailedFixtureBlocksItsUsersButNotItsCleanUp(t *testing.T) {
	tests := testsNamed("set-up", "user", "clean-up")
	setUp, user := []*plan.Set{{Tests: tests[:1]}}, []*plan.Set{{Tests: tests[1:2]}}
	tests[1].After, tests[1].Requires, tests[2].After = setUp, setUp, user
	s := newStory(t, plainOptions(4, 0, verdict.Policy{}), tests)
	s.on(Begin{}, "first set-up")
	s.on(s.ends("set-up", failure), "set-up failed", "user notrun", "first clean-up")
}

func TestADiagnosisOutlivesTheLimitOfFailures(t *testing.T) {
	o := plainOptions(2, 1, diagnosing)
	o.MaxFail = 1
	s := newStory(t, o, testsNamed("A", "B", "C"))
	s.on(Begin{}, "first A", "first B")
	s.on(s.ends("A", fault), "cancel slot 1", "diagnose A")
	s.on(s.ends("B", notRun), "B notrun")
	s.on(s.ends("A", fault), "A failed", "C notrun")
}

func TestCrashesOfOneKindShareABudgetWhateverTheirWords(t *testing.T) {
	s := newStory(t, plainOptions(1, 1, diagnosing), testsNamed("A", "B", "C", "D", "E"))
	crash := func(signal int, words string) result.Attempt {
		return result.Attempt{Status: result.Crashed, Signal: signal, Message: words}
	}
	s.on(Begin{}, "first A")
	for _, pair := range []string{"AB", "BC", "CD"} {
		name, next := pair[:1], pair[1:]
		s.on(s.ends(name, crash(11, name)), "diagnose "+name)
		s.on(s.ends(name, pass), name+" crashed", "first "+next)
	}
	s.on(s.ends("D", crash(11, "D")), "D crashed", "first E")
	s.on(s.ends("E", crash(6, "D")), "diagnose E")
}

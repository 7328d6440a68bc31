package dispatch

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/cordon-ci/cordon/internal/check/checkers"
	"github.com/cordon-ci/cordon/internal/config"
	"github.com/cordon-ci/cordon/internal/history"
	"github.com/cordon-ci/cordon/internal/plan"
	"github.com/cordon-ci/cordon/internal/result"
	"github.com/cordon-ci/cordon/internal/verdict"
)

// nature is how a test behaves, every time.
type nature string

// natures holds the verdict that each must get under the guard.
var natures = map[nature]result.Status{
	"sound": result.Passed, "broken": result.Failed, "crashes": result.Crashed, "skips": result.Skipped,
	"overruns": result.Failed, "reads unwritten memory": result.Failed, "dislikes the guard": result.Passed,
	"needs its pools": result.Passed, "needs its streams": result.Passed, "races between streams": result.Failed,
	"fails after a broken test": result.Passed,
}

// behave returns the attempt of a test of this nature, after some others in its process.
func (n nature) behave(c result.Conditions, before []nature) result.Attempt {
	a := result.Attempt{Conditions: c, Status: result.Passed}
	guarded := c.Changes.Has("guard")
	fails := map[nature]bool{
		"broken": true, "reads unwritten memory": guarded, "dislikes the guard": guarded, "needs its pools": c.Changes.Has(result.PoolsOff),
		"needs its streams": c.OneConnection(), "races between streams": !c.OneConnection(),
		"fails after a broken test": c.Changes.Has(result.Batch) && slices.Contains(before, "broken"),
	}
	switch {
	case fails[n]:
		a.Status = result.Failed
	case n == "crashes":
		a.Status = result.Crashed
	case n == "skips":
		a.Status = result.Skipped
	}
	return a
}

// endOf returns how a process ends that has tests of these natures.
func endOf(job Start, tests []nature) JobEnded {
	e := JobEnded{Slot: job.Slot, Suspect: slices.Index(tests, "crashes")}
	if e.Orderly = e.Suspect < 0; !e.Orderly {
		tests = tests[:e.Suspect+1]
	}
	for i := range job.Tests {
		a := result.Attempt{Conditions: job.Conditions, Status: result.NotRun}
		if i < len(tests) {
			a = tests[i].behave(job.Conditions, tests[:i])
		}
		if job.Changes.Has("guard") {
			a.Screening = &result.Screening{Loaded: true, SeveralStreams: slices.Contains(tests, "needs its streams") || slices.Contains(tests, "races between streams")}
			if slices.Contains(tests, "overruns") {
				a.Screening.Trips = []result.Trip{{Kind: result.TripDamage}}
			}
		}
		// A tool is chosen for the last test's sake.
		if last := tests[len(tests)-1]; job.ToolName == "memcheck" && last == "overruns" || job.ToolName == "initcheck" && last == "reads unwritten memory" {
			a.Findings = []result.Finding{{Kind: string(last), Kernel: "k"}}
		}
		e.Attempts = append(e.Attempts, a)
	}
	return e
}

func randomHistory(r *rand.Rand, ids []string) *history.History {
	h := &history.History{Tests: map[string]history.Test{}, Failed: map[string]bool{}}
	for _, id := range ids {
		if r.IntN(4) > 0 {
			h.Failed[id], h.Tests[id] = r.IntN(3) == 0, history.Test{
				Duration: result.Seconds(r.IntN(20)), Batched: pick(r, nil, new(result.Seconds(r.IntN(5)))),
				Memory: pick(r, 0, r.Int64N(gpuMemory), history.WholeGPU), SeveralStreams: r.IntN(2) == 0,
			}
		}
	}
	return h
}

// Each test gets the verdict that its nature calls for, whatever earlier runs are said to have seen.
func TestNoHistoryChangesAVerdict(t *testing.T) {
	t.Parallel()
	kinds := slices.Sorted(maps.Keys(natures))
	for seed := *firstSeed; seed < *firstSeed+*seeds; seed++ {
		r := rand.New(rand.NewPCG(seed, 0))
		natureOf, ids := map[string]nature{}, []string{}
		for i := range 1 + r.IntN(5) {
			n := pick(r, "sound", pick(r, kinds...), pick(r, kinds...))
			ids = append(ids, fmt.Sprint(i, " ", n))
			natureOf[ids[i]] = n
		}
		isolate := config.Isolation(pick(r, config.Isolations()...))
		o := plainOptions(1+r.IntN(3), 1+r.IntN(2), verdict.Policy{Changes: checkers.All.Changes(), FaultTool: "memcheck", UninitializedTool: "initcheck"})
		plain := o.First
		o.History, o.FailedFirst, o.First = randomHistory(r, ids), r.IntN(2) == 0, func(t *plan.Test) result.Conditions {
			c := plain(t)
			c.Changes = c.Changes.With(checkers.All.Screening()...).With(result.PoolsOff)
			return c
		}
		tests := isolated(isolate, testsNamed(ids...))
		if r.IntN(2) == 0 {
			fed(tests)
		}
		for id, status := range statusesOf(r, newStory(t, o, tests).dispatcher, natureOf) {
			if want := natures[natureOf[id]]; status != want {
				t.Fatalf("-seed %d: among %q under --isolate %s, %q is %s, want %s", seed, ids, isolate, id, status, want)
			}
		}
	}
}

// statusesOf ends a run's jobs in a random order, and returns its verdicts.
func statusesOf(r *rand.Rand, d *Dispatcher, natureOf map[string]nature) map[string]result.Status {
	statuses := map[string]result.Status{}
	var running []Start
	for event := Event(Begin{}); ; {
		for _, order := range d.Handle(event) {
			switch o := order.(type) {
			case Start:
				running = append(running, o)
			case Feed:
				job := &running[slices.IndexFunc(running, func(s Start) bool { return s.Slot == o.Slot })]
				if job.Fed = o.Test != nil; job.Fed {
					job.Tests = append(job.Tests, o.Test)
				}
			case Record:
				if o.Result != nil {
					statuses[o.ID] = o.Result.Status
				}
			}
		}
		if d.Done() {
			return statuses
		}
		i := r.IntN(len(running))
		if running[i].Fed {
			event = Wants{Slot: running[i].Slot}
			continue
		}
		var tests []nature
		for _, t := range running[i].Tests {
			tests = append(tests, natureOf[t.ID])
		}
		event, running = endOf(running[i], tests), slices.Delete(running, i, i+1)
	}
}

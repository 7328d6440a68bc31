package slurm

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cordon-ci/cordon/internal/journal"
	"github.com/cordon-ci/cordon/internal/result"
)

// What needs a cluster is tested on one, in cmd/cordon.

func TestRanges(t *testing.T) {
	if got, want := ranges([]int{1, 2, 3, 7, 9, 10}), "1-3,7,9-10"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestCheckOptions(t *testing.T) {
	for option, refused := range map[string]bool{
		"--array=1-2": true, "-Jname": true, "-M": true, "--wait": true,
		"--wait-all-nodes=1": false, "--account=-a": false, "-Aproject": false, "a": false, "": false,
	} {
		if err := checkOptions([]string{option}); refused != (err != nil) {
			t.Errorf("%q: %v", option, err)
		}
	}
}

func TestRetractTakesBackOnlyWhatASignalCouldCause(t *testing.T) {
	now := time.Now()
	late := result.Attempt{Status: result.Crashed, Start: now.Add(-time.Minute), Duration: 60}
	early, finding, fault, xid := late, late, late, late
	early.Duration, finding.Findings, fault.Fault, xid.Xids = 50, []result.Finding{{Kind: "invalid-write"}}, "cudaErrorIllegalAddress", []int{31}
	test := func(id string, status result.Status, attempts ...result.Attempt) result.Result {
		return result.Result{Test: result.Test{ID: id}, Status: status, Attempts: attempts}
	}
	var retracted, warnings []string
	for _, e := range retract([]result.Result{
		test("casualty", result.Crashed, late),
		test("failed before its retry", result.Crashed, early, late),
		test("finding", result.Failed, finding),
		test("fault", result.Crashed, fault),
		test("xid", result.Crashed, xid),
		test("not listed", result.Error),
		test("passed", result.Passed, result.Attempt{Status: result.Passed, Start: now}),
	}, now) {
		if e.Result != nil && e.Result.Status == result.NotRun {
			retracted = append(retracted, e.ID)
		} else if e.Warning != "" {
			warnings = append(warnings, e.Warning)
		}
	}
	if !slices.Equal(retracted, []string{"casualty"}) || len(warnings) != 1 || !strings.Contains(warnings[0], "casualty") {
		t.Errorf("retracted %q, with warnings %q", retracted, warnings)
	}
}

// task writes a journal as a task would, and returns a way to add to it.
func task(t *testing.T) (dir string, add func(...journal.Event)) {
	t.Chdir(t.TempDir())
	w, err := journal.Create("shard-1")
	if err == nil {
		t.Cleanup(func() { w.Close() })
		err = w.Begin(journal.Header{}, []*result.Test{{ID: "a"}})
	}
	if err != nil {
		t.Fatal(err)
	}
	return w.Dir, func(events ...journal.Event) {
		for _, e := range events {
			if err := w.Append(e); err != nil {
				t.Fatal(err)
			}
		}
	}
}

var (
	interrupted = journal.Event{Problem: &result.Problem{Code: result.ExitInterrupted}}
	ended       = journal.Event{Ended: new(result.Seconds(1))}
	signedOff   = journal.Event{SignedOff: true}
	resumed     = journal.Event{Resumed: &result.Info{}}
)

func verdict(status result.Status) journal.Event {
	return journal.Event{ID: "a", Result: &result.Result{Status: status}}
}

func TestRetractedFailureIsNeverShown(t *testing.T) {
	dir, add := task(t)
	s := newShard(1, dir)
	s.queued = true
	var shown []result.Result
	for _, e := range []journal.Event{verdict(result.Crashed), ended, interrupted, verdict(result.NotRun), signedOff, resumed, verdict(result.Passed)} {
		add(e)
		shown = append(shown, s.news()...)
	}
	if len(shown) != 1 || shown[0].Status != result.Passed {
		t.Errorf("shown: %+v", shown)
	}
}

func TestOnlyANewSignOffFinishesAShard(t *testing.T) {
	dir, add := task(t)
	add(verdict(result.NotRun), ended, signedOff) // as --maxfail leaves it
	s := newShard(1, dir)
	if s.news(); s.over || s.finished() {
		t.Error("a shard with a test left is taken for finished")
	}
	add(resumed, ended, signedOff) // all between two reads
	if s.news(); !s.finished() {
		t.Error("the second task's sign-off was missed")
	}
}

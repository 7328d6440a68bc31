package slurm

import (
	"testing"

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
	ended   = journal.Event{Ended: new(result.Seconds(1))}
	resumed = journal.Event{Resumed: &result.Info{}}
)

func verdict(status result.Status) journal.Event {
	return journal.Event{ID: "a", Result: &result.Result{Status: status}}
}

func TestOnlyANewEndFinishesAShard(t *testing.T) {
	dir, add := task(t)
	add(verdict(result.NotRun), ended) // as --maxfail leaves it
	s := newShard(1, dir)
	if s.news(); s.over || s.finished() {
		t.Error("a shard with a test left is taken for finished")
	}
	add(resumed, ended) // all between two reads
	if s.news(); !s.finished() {
		t.Error("the second task's end was missed")
	}
}

package journal

import (
	"fmt"
	"path/filepath"
	"slices"

	"github.com/cordon-ci/cordon/internal/result"
)

// Array marks the journal of a run on Slurm. That journal has the plan and the
// submitter's problems; the verdicts are in the journals of its tasks.
type Array struct {
	Name   string `json:"name"` // of its jobs, and of no others
	Shards int    `json:"shards"`
}

// TaskPrefix followed by a shard's number is the folder of its task, for the
// run in dir. Being among the logs, it goes when a new run replaces this one.
func TaskPrefix(dir string) string { return filepath.Join(dir, LogsDir, "shard-") }

// withTasks returns the record of a whole run on Slurm, and uses r up.
func (r *Record) withTasks() *Record {
	var tasks []*Record
	var unread error
	for i := range min(r.Array.Shards, plausible) {
		if t, err := Read(fmt.Sprint(TaskPrefix(r.Dir), i+1)); err == nil {
			tasks = append(tasks, t)
		} else if unread == nil {
			unread = err
		}
	}
	planned := r.Results
	r.Results = nil
	r.settle()
	stopped := r.Stopped()
	run := merge(append([]*Record{r}, tasks...))
	run.Tests, run.Dir = arrange(planned, run.Tests, unread == nil), r.Dir

	// Where the submitter or --maxfail cut tasks short, that is no news.
	if stopped || slices.ContainsFunc(run.Tests, func(t result.Result) bool { return run.Fails(t.Status) }) {
		run.Problems = slices.DeleteFunc(run.Problems, func(p result.Problem) bool {
			return p.Code == result.ExitInterrupted && !slices.Contains(r.run.Problems, p)
		})
	} else if unread != nil {
		run.Problems = append(run.Problems, result.Problem{Code: result.ExitInterrupted, Message: "a shard is missing: " + unread.Error()})
	}
	run.Problems = append(run.Problems, mismatches(tasks)...)

	for _, t := range tasks {
		r.possible, r.coverage = append(r.possible, t.possible...), append(r.coverage, t.coverage...)
	}
	r.Info, r.Rules, r.Results, r.run = run.Info, run.Rules, run.Tests, *run
	return r
}

// arrange returns the tasks' results in the plan's order, with the planned
// tests that no task has, and then those that only the nodes could list.
//
// A planned test has a verdict if listing gave it one, as it does a module that
// skips itself without a GPU. Once every task has listed, theirs is the truth.
func arrange(planned, results []result.Result, allListed bool) []result.Result {
	place := make(map[string]int, len(results))
	for i, t := range results {
		place[t.ID] = i
	}
	all := planned[:0]
	for _, t := range planned {
		switch i, ok := place[t.ID]; {
		case ok:
			all = append(all, results[i])
			delete(place, t.ID)
		case !allListed:
			all = append(all, result.Result{Test: t.Test, Status: result.NotRun, Message: "its task on Slurm never began"})
		case t.Status == "":
			all = append(all, result.Result{Test: t.Test, Status: result.NotRun, Message: "the test exists where the job was submitted, but the compute nodes did not list it"})
		}
	}
	for _, t := range results {
		if _, extra := place[t.ID]; extra {
			all = append(all, t)
		}
	}
	return all
}

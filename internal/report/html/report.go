package html

import (
	"slices"

	"github.com/cordon-ci/cordon/internal/report/explain"
	"github.com/cordon-ci/cordon/internal/result"
)

// report is a run, and the numbers by which the page's parts refer to each other.
type report struct {
	*result.Run
	testIndex map[*result.Result]int
	bugs      []explain.Bug
	bugIndex  map[explain.BugKey]int
}

func newReport(run *result.Run) *report {
	r := &report{run, make(map[*result.Result]int, len(run.Tests)), explain.ByFinding(run), map[explain.BugKey]int{}}
	for i := range run.Tests {
		r.testIndex[&run.Tests[i]] = i
	}
	for i, bug := range r.bugs {
		r.bugIndex[explain.BugKeyOf(bug.Finding)] = i
	}
	// A bug that fails one test is more than a warning, whatever it is to the others.
	for i := range run.Tests {
		for _, f := range result.Open(run.Tests[i].Findings) {
			r.bugs[r.bugIndex[explain.BugKeyOf(f)]].Advisory = false
		}
	}
	// Those of batches and incidents are no test's, but a rule that hid one leads to it.
	unowned := slices.Clone(run.Unattributed)
	for _, in := range run.Incidents {
		unowned = append(unowned, in.Findings...)
	}
	for _, f := range unowned {
		key := explain.BugKeyOf(f)
		if i, seen := r.bugIndex[key]; seen {
			r.bugs[i].Count += f.Count
		} else {
			r.bugIndex[key] = len(r.bugs)
			r.bugs = append(r.bugs, explain.Bug{Finding: f})
		}
	}
	return r
}

func (r *report) indexes(tests []*result.Result) []int {
	all := make([]int, len(tests))
	for i, t := range tests {
		all[i] = r.testIndex[t]
	}
	return all
}

// place returns file:line, from the run's root if it lies under that.
func (r *report) place(file string, line int) string {
	return explain.Place(explain.Relative(r.Root, file), line)
}

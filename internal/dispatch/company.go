package dispatch

import (
	"fmt"
	"slices"

	"github.com/cordon-ci/cordon/internal/plan"
	"github.com/cordon-ci/cordon/internal/result"
	"github.com/cordon-ci/cordon/suites"
)

// company is the tests that a rerun of one of them shares its process with: those of
// its file, of its suite, or of the batch that it failed in.
type company struct {
	tests   []*test
	leftOut map[*test]bool // those that end their process, or spoil it for the rest
	locks   []string       // all its tests', and one that keeps its own processes apart
	serial  bool
	waiting []*job // the reruns that have not started, which more tests can join
}

func newCompany(tests []*test) *company {
	c := &company{tests: tests, leftOut: map[*test]bool{}}
	c.locks = []string{fmt.Sprintf("\x00company %p", c)}
	for _, t := range tests {
		if c.serial = c.serial || t.Serial; len(t.Locks) > 0 {
			c.locks = plan.Union(c.locks, t.Locks)
		}
	}
	return c
}

// companies holds the files and suites that have been asked for.
type companies map[companyKey]*company

type companyKey struct {
	processKey
	file   *plan.Set // under --isolate file
	group  string    // otherwise, the name of the file
	isFile bool
}

func companyKeyOf(t *test, need result.Need) companyKey {
	key := companyKey{processKey: keyOf(t.Test), isFile: need == result.NeedsFile}
	grouper, grouped := t.Case.Program.(suites.Grouper)
	switch {
	case !key.isFile:
	case t.SharedFile != nil:
		return companyKey{file: t.SharedFile}
	case grouped:
		key.group = grouper.Group(t.Case)
	}
	return key
}

// needed returns the file or the suite of a test.
func (d *Dispatcher) needed(t *test, need result.Need) *company {
	key := companyKeyOf(t, need)
	if d.companies[key] != nil {
		return d.companies[key]
	}
	var tests []*test
	if key.file != nil {
		for _, member := range key.file.Tests {
			tests = append(tests, d.byID[member.ID])
		}
	} else {
		tests = slices.DeleteFunc(slices.Clone(d.tests), func(other *test) bool {
			canShare := other == t || !other.ExpectFault && other.Case.Settled == nil
			return !canShare || companyKeyOf(other, need) != key
		})
	}
	d.companies[key] = newCompany(tests)
	return d.companies[key]
}

// companyOf returns the company that a job's tests belong to, or nil.
func (d *Dispatcher) companyOf(j *job) *company {
	switch in := j.instances[0]; {
	case j.company != nil:
		return j.company
	case j.Purpose == result.Probe && j.Changes.Has(result.Batch):
		return d.batchBefore(in.test, j.Only)
	case j.Needs.Has(result.NeedsSuite):
		return d.needed(in.test, result.NeedsSuite)
	case j.Needs.Has(result.NeedsFile), in.SharedFile != nil:
		return d.needed(in.test, result.NeedsFile)
	case j.Purpose == result.First || !j.Changes.Has(result.Batch):
		return nil
	case in.batch == nil: // the run was resumed
		return d.batchBefore(in.test, in.attempts[0].Only)
	default:
		return in.batch
	}
}

func (d *Dispatcher) batchBefore(last *test, ids []string) *company {
	var tests []*test
	for _, id := range ids {
		tests = append(tests, d.byID[id])
	}
	return newCompany(append(tests, last))
}

// inCompany reports whether the job is a rerun whose process its company fills.
func (j *job) inCompany() bool {
	follows := j.FollowsOthers() && !j.Changes.Has(result.Apart)
	return j.Purpose != result.First && (follows || j.Changes.Has(result.Batch))
}

// join adds a rerun to one like it that is still waiting, and reports whether there was
// one. A file is then run once more, and not once for each failure. What a tool finds
// is laid to the test that it was chosen for, so those reruns stay apart.
func (c *company) join(j *job) bool {
	for _, waiting := range c.waiting {
		alike := waiting.Purpose == j.Purpose && waiting.SameSetUp(j.Conditions) && slices.Equal(waiting.Needs, j.Needs)
		overlaps := slices.ContainsFunc(j.instances, func(in *instance) bool { return waiting.instanceOf(in.test) != nil })
		if alike && !overlaps && j.HasOwnTool() && j.Purpose != result.Probe {
			waiting.instances = append(waiting.instances, j.instances...)
			return true
		}
	}
	c.waiting = append(c.waiting, j)
	return false
}

// withdraw lets no more tests join a rerun.
func (c *company) withdraw(j *job) {
	c.waiting = slices.DeleteFunc(c.waiting, func(other *job) bool { return other == j })
}

// process returns what a rerun runs: its own tests, and those before them. A file runs
// to its end, since a fixture may check there what all its tests did.
func (c *company) process(j *job) (process []*test) {
	anyBatchWillDo := j.Purpose == result.Confirm && j.Changes.Has(result.Batch)
	wholeFile := j.Needs.Has(result.NeedsFile) && !j.Needs.Has(result.NeedsSuite) && j.HasOwnTool()
	missing := len(j.instances)
	for _, t := range c.tests {
		switch {
		case missing == 0 && !wholeFile:
			return process
		case j.instanceOf(t) != nil:
			process, missing = append(process, t), missing-1
		case !c.leftOut[t] && !anyBatchWillDo:
			process = append(process, t)
		}
	}
	return process
}

// isWhole reports whether a process lacks none of the company, but those that are left out.
func (c *company) isWhole(process []*test) bool {
	for _, t := range c.tests {
		if len(process) > 0 && process[0] == t {
			process = process[1:]
		} else if !c.leftOut[t] {
			return false
		}
	}
	return true
}

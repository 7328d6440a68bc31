package dispatch

import (
	"fmt"
	"reflect"
	"slices"

	"github.com/cordon-ci/cordon/internal/plan"
	"github.com/cordon-ci/cordon/internal/result"
)

// file is the tests that share a process under --isolate file. They may need each
// other, so a test's true world is that process, after the tests before it.
type file struct {
	tests  []*test
	locks  []string // all its tests', and one that keeps its own processes apart
	serial bool
	reruns []*job // those that have not started, which more tests can join
}

// files finds the file that a test shares, if any.
type files map[*plan.Set]*file

func newFiles(tests []*test) files {
	all := files{}
	for _, t := range tests {
		if t.SharedFile == nil {
			continue
		}
		if all.of(t) == nil {
			all[t.SharedFile] = &file{locks: []string{fmt.Sprint("\x00file ", len(all))}}
		}
		f := all.of(t)
		if f.tests, f.serial = append(f.tests, t), f.serial || t.Serial; len(t.Locks) > 0 {
			f.locks = plan.Union(f.locks, t.Locks)
		}
	}
	return all
}

func (all files) of(t *test) *file { return all[t.SharedFile] }

// isRerun reports whether the job runs its tests again, in their file.
func (j *job) isRerun() bool { return j.File && j.Purpose != result.First }

// join adds a rerun to one like it that is still waiting, and reports whether
// there was one. A file is then run once more, and not once for each failure.
func (f *file) join(j *job) bool {
	for _, waiting := range f.reruns {
		overlaps := slices.ContainsFunc(j.instances, func(in *instance) bool { return waiting.instanceOf(in.test) != nil })
		if reflect.DeepEqual(waiting.Conditions, j.Conditions) && !overlaps {
			waiting.instances = append(waiting.instances, j.instances...)
			return true
		}
	}
	f.reruns = append(f.reruns, j)
	return false
}

// withdraw lets no more tests join a rerun.
func (f *file) withdraw(j *job) {
	f.reruns = slices.DeleteFunc(f.reruns, func(other *job) bool { return other == j })
}

// fill gives a rerun that is about to start its process: the file as far as the
// last of the job's own tests.
func (f *file) fill(j *job) {
	f.withdraw(j)
	missing := len(j.instances)
	for _, t := range f.tests {
		own := j.instanceOf(t) != nil
		if own || !t.leftOut {
			j.process = append(j.process, t)
		}
		if own {
			missing--
		}
		if missing == 0 {
			break
		}
	}
	j.Batch = len(j.process) > 1
}

// markApart marks the attempts that were made without an earlier test of the file.
// There is one for each test of the process.
func (f *file) markApart(process []*test, attempts []result.Attempt) {
	whole := 0 // how many tests of the process lacked none
	for _, t := range f.tests {
		if whole < len(process) && t == process[whole] {
			whole++
		} else if !t.leftOut {
			break
		}
	}
	for i := whole; i < len(process); i++ {
		attempts[i].Apart = !process[i].leftOut
	}
}

// reviewRerun hands a rerun's own tests their attempts. What the tools saw may be
// the doing of any test in the process, so it is kept as a possible incident.
func reviewRerun(j *job, e JobEnded) (o batchOutcome) {
	a := e.Attempts[max(e.Suspect, 0)]
	var suspect *instance
	if e.Suspect >= 0 {
		j.process[e.Suspect].leftOut, suspect = true, j.instanceOf(j.process[e.Suspect])
	}
	o.evidence = evidenceOf(j, a, !e.Orderly && suspect == nil, false)
	switch {
	case e.Orderly, a.Void != "", a.Status == result.NotRun:
		for i, t := range j.process {
			if in, a := j.instanceOf(t), e.Attempts[i]; in != nil {
				a.Findings, a.Xids = nil, nil
				o.shares = append(o.shares, share{in, a})
			}
		}
	case e.Suspect >= 0:
		if suspect != nil {
			o.shares = []share{{suspect, failureAt(j, e, e.Suspect)}}
		}
		if rest := slices.DeleteFunc(slices.Clone(j.instances), func(in *instance) bool { return in == suspect }); len(rest) > 0 {
			o.again = []*job{{instances: rest, Conditions: j.Conditions}}
		}
	default: // the file's process fails as a whole, so it can tell nothing of a test
		c := j.Conditions
		c.File, c.Batch = false, false
		for _, in := range j.instances {
			in.leftOut, o.again = true, append(o.again, jobFor(in, c))
		}
	}
	return o
}

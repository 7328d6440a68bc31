package dispatch

import (
	"cmp"
	"math/bits"
	"slices"
	"time"

	"github.com/cordon-ci/cordon/suites"
)

// priority is a job's claim to an early start.
type priority struct {
	late   int // 0 for last time's failures under --ff, else 1
	length int // in powers of two from two seconds up, so that noise reorders nothing
	family *family
}

// family is the jobs that one parent process could fork, or else a single job.
type family struct {
	longest int // the length of its longest job
	first   int // the place of its first job in the plan
}

// prioritise puts last time's failures first, if asked, and then the longest
// jobs. A family stays together, so that its parents start once.
func prioritise(jobs []*job, o *Options) {
	priorities, forked := make(map[*job]priority, len(jobs)), map[processKey]*family{}
	for i, j := range jobs {
		p := priorityOf(j, o)
		p.family = &family{first: i}
		if _, forks := j.instances[0].Case.Program.(suites.Forker); forks {
			key := keyOf(j.instances[0].Test)
			p.family = cmp.Or(forked[key], p.family)
			forked[key] = p.family
		}
		p.family.longest = max(p.family.longest, p.length)
		priorities[j] = p
	}
	slices.SortStableFunc(jobs, func(a, b *job) int {
		x, y := priorities[a], priorities[b]
		return cmp.Or(x.late-y.late, y.family.longest-x.family.longest, x.family.first-y.family.first, y.length-x.length)
	})
}

func priorityOf(j *job, o *Options) priority {
	late, length := 1, time.Duration(0)
	for _, in := range j.instances {
		length += o.History.Tests[in.ID].Length(j.shared())
		if o.goesFirst(in.test) {
			late = 0
		}
	}
	return priority{late: late, length: bits.Len(uint(length / (2 * time.Second)))}
}

func (o *Options) goesFirst(t *test) bool { return o.FailedFirst && o.History.Failed[t.BaseID()] }

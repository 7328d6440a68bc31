package run

import (
	"cmp"
	"math/bits"
	"slices"
	"time"

	"github.com/cordon-ci/cordon/suites"
)

// rank is a job's claim to an early start.
type rank struct {
	late   int // 0 for last time's failures under --ff, else 1
	length int // in powers of two from two seconds up, so that noise reorders nothing
	family *family
}

// family is the jobs that one parent could fork, or else a single job.
type family struct{ longest, first int }

// order puts last time's failures first, if asked, and then the longest jobs.
// A family stays together, so that its parents start once.
func (l *loop) order(jobs []*job) {
	ranks, forked := make(map[*job]rank, len(jobs)), map[batchKey]*family{}
	for i, j := range jobs {
		r := l.rank(j)
		r.family = &family{first: i}
		if _, forks := j.units[0].Case.Program.(suites.Forker); forks {
			key := keyOf(j.units[0].Test)
			r.family = cmp.Or(forked[key], r.family)
			forked[key] = r.family
		}
		r.family.longest = max(r.family.longest, r.length)
		ranks[j] = r
	}
	slices.SortStableFunc(jobs, func(a, b *job) int {
		x, y := ranks[a], ranks[b]
		return cmp.Or(x.late-y.late, y.family.longest-x.family.longest, x.family.first-y.family.first, y.length-x.length)
	})
}

func (l *loop) rank(j *job) rank {
	late, length := 1, time.Duration(0)
	for _, u := range j.units {
		length += l.history.Tests[u.ID].Length(j.Batch)
		if l.Config.FailedFirst && l.history.Failed[u.BaseID()] {
			late = 0
		}
	}
	return rank{late: late, length: bits.Len(uint(length / (2 * time.Second)))}
}

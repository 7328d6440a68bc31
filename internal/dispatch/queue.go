package dispatch

import (
	"slices"

	"github.com/cordon-ci/cordon/internal/schedule"
)

// lookahead bounds how far down the queue a round looks for a job that can
// start, so that a round costs the same however long the queue is.
const lookahead = 256

// queue holds the jobs that wait for resources.
type queue struct {
	followUps []*job // these settle earlier attempts, and so go first
	fresh     []*job
}

// take starts the jobs that the round has room for.
func (q *queue) take(round *schedule.Round, need func(*job) schedule.Need, start func(*job, schedule.Grant)) {
	for _, jobs := range []*[]*job{&q.followUps, &q.fresh} {
		var waiting []*job
		rest := *jobs
		for ; len(rest) > 0 && len(waiting) < lookahead && !round.Over(); rest = rest[1:] {
			if grant, ok := round.Take(need(rest[0])); ok {
				start(rest[0], grant)
			} else {
				waiting = append(waiting, rest[0])
			}
			rest[0] = nil
		}
		// Those that wait move up to the rest, which may be long and stays in place.
		*jobs = (*jobs)[len(*jobs)-len(rest)-len(waiting):]
		copy(*jobs, waiting)
	}
}

// pop removes and returns the first job, or nil if there is none.
func (q *queue) pop() (j *job) {
	switch {
	case len(q.followUps) > 0:
		j, q.followUps = q.followUps[0], q.followUps[1:]
	case len(q.fresh) > 0:
		j, q.fresh = q.fresh[0], q.fresh[1:]
	}
	return j
}

// keep drops the jobs that are not wanted.
func (q *queue) keep(wanted func(*job) bool) {
	unwanted := func(j *job) bool { return !wanted(j) }
	q.followUps, q.fresh = slices.DeleteFunc(q.followUps, unwanted), slices.DeleteFunc(q.fresh, unwanted)
}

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
	// gathering holds the reruns that more tests may join, and so these go second.
	gathering []*job
	lanes     []*lane
	fresh     []*job
	backlogs  []*backlog // these go last, since they can fill whatever slots are left
}

// lane is the fresh jobs that have had to wait, and that take turns at the same
// locks or limit. Only its first job is tried, so that however many there are,
// they don't hide the jobs behind them.
type lane struct {
	turns string // as [schedule.Need.Turns] names them
	jobs  []*job
}

// take starts the jobs that the round has room for.
func (q *queue) take(round *schedule.Round, need func(*job) schedule.Need, start func(*job, schedule.Grant)) {
	try := func(j *job, n schedule.Need) bool {
		grant, ok := round.Take(n)
		if ok {
			start(j, grant)
		}
		return ok
	}
	sift(&q.followUps, round, func(j *job) bool { return try(j, need(j)) })
	sift(&q.gathering, round, func(j *job) bool { return try(j, need(j)) })
	for _, l := range q.lanes {
		for len(l.jobs) > 0 && !round.Over() && try(l.jobs[0], need(l.jobs[0])) {
			l.jobs[0], l.jobs = nil, l.jobs[1:]
		}
	}
	q.dropEmptyLanes()
	sift(&q.fresh, round, func(j *job) bool {
		n := need(j)
		return try(j, n) || q.joinLane(j, n.Turns())
	})
	// Each backlog gets one process before any gets a second, since that costs a start.
	for _, wants := range []func(*backlog) bool{(*backlog).isUnserved, (*backlog).needsHelp} {
		for _, b := range q.backlogs[:min(len(q.backlogs), lookahead)] {
			for b.waiting > 0 && wants(b) && !round.Over() {
				if j := b.newJob(); !try(j, need(j)) {
					break
				}
			}
		}
	}
	q.dropEmptyBacklogs()
}

func (q *queue) dropEmptyBacklogs() {
	q.backlogs = slices.DeleteFunc(q.backlogs, func(b *backlog) bool { return b.waiting == 0 })
}

// keepBacklog makes sure that a backlog which has tests again is in the queue.
func (q *queue) keepBacklog(b *backlog) {
	if !slices.Contains(q.backlogs, b) {
		q.backlogs = append(q.backlogs, b)
	}
}

// backlogged returns how many tests wait in backlogs.
func (q *queue) backlogged() (tests int) {
	for _, b := range q.backlogs {
		tests += b.waiting
	}
	return tests
}

// sift offers the first jobs to leaves, and removes those for which that is true.
func sift(jobs *[]*job, round *schedule.Round, leaves func(*job) bool) {
	var waiting []*job
	rest := *jobs
	for ; len(rest) > 0 && len(waiting) < lookahead && !round.Over(); rest = rest[1:] {
		if !leaves(rest[0]) {
			waiting = append(waiting, rest[0])
		}
		rest[0] = nil
	}
	// Those that wait move up to the rest, which may be long and stays in place.
	*jobs = (*jobs)[len(*jobs)-len(rest)-len(waiting):]
	copy(*jobs, waiting)
}

// joinLane reports whether there is a lane for the job, and if so puts it there.
func (q *queue) joinLane(j *job, turns string) bool {
	switch i := slices.IndexFunc(q.lanes, func(l *lane) bool { return l.turns == turns }); {
	case i >= 0:
		q.lanes[i].jobs = append(q.lanes[i].jobs, j)
	case turns != "" && len(q.lanes) < lookahead:
		q.lanes = append(q.lanes, &lane{turns, []*job{j}})
	default:
		return false
	}
	return true
}

func (q *queue) dropEmptyLanes() {
	q.lanes = slices.DeleteFunc(q.lanes, func(l *lane) bool { return len(l.jobs) == 0 })
}

// firstAttempts returns how many jobs wait that are not follow-ups.
func (q *queue) firstAttempts() int {
	n := len(q.fresh)
	for _, l := range q.lanes {
		n += len(l.jobs)
	}
	return n
}

// pop removes and returns the first job, or nil if there is none.
func (q *queue) pop() (j *job) {
	switch {
	case len(q.followUps) > 0:
		j, q.followUps = q.followUps[0], q.followUps[1:]
	case len(q.gathering) > 0:
		j, q.gathering = q.gathering[0], q.gathering[1:]
	case len(q.lanes) > 0:
		j, q.lanes[0].jobs = q.lanes[0].jobs[0], q.lanes[0].jobs[1:]
		q.dropEmptyLanes()
	case len(q.fresh) > 0:
		j, q.fresh = q.fresh[0], q.fresh[1:]
	case len(q.backlogs) > 0:
		j = q.backlogs[0].newJob()
		j.instances, q.backlogs = j.backlog.takeAll(), q.backlogs[1:]
	}
	return j
}

// keep drops the jobs that are not wanted.
func (q *queue) keep(wanted func(*job) bool) {
	unwanted := func(j *job) bool { return !wanted(j) }
	q.followUps, q.fresh = slices.DeleteFunc(q.followUps, unwanted), slices.DeleteFunc(q.fresh, unwanted)
	q.gathering = slices.DeleteFunc(q.gathering, unwanted)
	q.backlogs = slices.DeleteFunc(q.backlogs, func(b *backlog) bool { return unwanted(b.newJob()) })
	for _, l := range q.lanes {
		l.jobs = slices.DeleteFunc(l.jobs, unwanted)
	}
	q.dropEmptyLanes()
}

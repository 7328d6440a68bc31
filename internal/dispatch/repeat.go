package dispatch

import (
	"slices"

	"github.com/cordon-ci/cordon/internal/result"
	"github.com/cordon-ci/cordon/internal/verdict"
)

// repeater counts the copies of tests under --repeat and --until-fail.
type repeater struct {
	times     int // 0 for no limit
	untilFail bool
	tests     []*test // those that repeat: all but fixtures, which serve every copy
	copies    map[*test]*copies

	stopped    bool
	sawFailure bool // which ends --until-fail
}

// copies is how far one test has come.
type copies struct {
	started int
	futile  bool // a copy was skipped, or could not be run
	sum     result.Result
}

func newRepeater(o *Options, tests []*test) *repeater {
	r := &repeater{times: o.Repeat, untilFail: o.UntilFail, copies: map[*test]*copies{}}
	for _, t := range tests {
		r.enter(t)
	}
	return r
}

// enter adds a test to those that repeat, if it is to.
func (r *repeater) enter(t *test) {
	if (r.times > 1 || r.untilFail) && !t.Fixture {
		r.tests, r.copies[t] = append(r.tests, t), &copies{}
	}
}

// endless reports whether t goes on until some test fails.
func (r *repeater) endless(t *test) bool { return r.untilFail && r.copies[t] != nil }

// begin counts the first copy of t, if t repeats.
func (r *repeater) begin(t *test) {
	if c := r.copies[t]; c != nil {
		c.started++
	}
}

// begun reports whether t repeats, and has had its first copy.
func (r *repeater) begun(t *test) bool { return r.copies[t] != nil && r.copies[t].started > 0 }

// stop lets no more copies begin.
func (r *repeater) stop() { r.stopped = true }

func (r *repeater) wantsCopy(t *test) bool {
	c := r.copies[t]
	return !c.futile && !r.sawFailure && !r.stopped && (r.times == 0 || c.started < r.times)
}

// nextRound counts one more copy of each test that is to go on, and returns them.
func (r *repeater) nextRound() (tests []*test) {
	for _, t := range r.tests {
		if r.begun(t) && !t.judged() && r.wantsCopy(t) {
			r.copies[t].started++
			tests = append(tests, t)
		}
	}
	return tests
}

// add takes in the verdict on a copy, and says whether reports will show its attempts.
func (r *repeater) add(t *test, one result.Result) (reported bool) {
	c := r.copies[t]
	c.sum = verdict.Repeat(c.sum, one)
	c.futile = c.futile || one.Status == result.Skipped || one.Status == result.NotRun
	r.sawFailure = r.sawFailure || r.untilFail && r.failed(t)
	return len(one.Attempts) > 0 && slices.ContainsFunc(c.sum.Attempts, func(a result.Attempt) bool {
		return a.Start.Equal(one.Attempts[0].Start)
	})
}

// failed reports whether any of the copies that were added to t failed.
func (r *repeater) failed(t *test) bool { return r.copies[t].sum.Repeats.Failures > 0 }

// finished returns the tests that have no more to do, now that a copy of t has ended.
func (r *repeater) finished(t *test) []*test {
	candidates := []*test{t}
	if r.untilFail && r.failed(t) {
		candidates = slices.Clone(r.tests)
	}
	return slices.DeleteFunc(candidates, func(t *test) bool {
		return t.judged() || !r.begun(t) || len(t.instances) > 0 || r.wantsCopy(t)
	})
}

// verdict returns what the copies of t amount to.
func (r *repeater) verdict(t *test) result.Result {
	sum, wanted := r.copies[t].sum, r.times
	if r.sawFailure || sum.Status == result.Skipped {
		wanted = 0
	}
	return verdict.EndRepeats(sum, wanted)
}

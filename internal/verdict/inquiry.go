package verdict

import (
	"slices"

	"github.com/cordon-ci/cordon/internal/result"
)

// inquiry is the one procedure by which a test is judged.
//
// It is written as if it ran the test itself, but each run is looked up among the
// attempts that were made. The first that is missing becomes the next attempt. From
// then on the inquiry is waiting: runs come back empty, and it concludes nothing.
type inquiry struct {
	Policy
	changes []Change // the whole table
	attemptLog

	latest  result.Attempt  // the last try that counted
	pass    *result.Attempt // the first that passed
	tries   int             // how many came before that one
	failure *result.Attempt // the last failure that stands
	certain bool            // it shows a bug on the GPU, which neither a retry nor xfail can excuse
	causes  []proof         // the changes that were shown to make the test fail
	remarks []string        // what else a test that passes is warned of
}

// proof shows that a change makes a test fail.
type proof struct {
	Change
	with result.Attempt // the test failed in this attempt, and passed with just the change taken away
}

func newInquiry(p Policy, attempts []result.Attempt) *inquiry {
	return &inquiry{Policy: p, changes: p.table(attempts), attemptLog: newAttemptLog(attempts)}
}

// settle judges a try that no earlier one called for.
func (q *inquiry) settle(a result.Attempt) {
	if a = q.count(a); q.fails(a) {
		q.clear(a)
	}
}

// turns is how many more times a test must fail with a change and pass without it.
// One that fails at random gets through that at most once in 29 times.
const turns = 2

// clear finds the change that caused a failure, or else lets a failure stand.
func (q *inquiry) clear(failure result.Attempt) (cleared bool) {
	suspects, likely := q.suspects(failure)
	if len(suspects) == 0 {
		return q.stand(failure)
	}
	without := q.try(takeAway(suspects...).after(failure))
	switch {
	case q.fails(without):
		return q.clearBoth(failure, without)
	case !suspects[0].clearedBy(without), failsAtTheEndToo(failure, without):
		return q.stand(failure)
	case likely && q.measurementBlames(suspects[0], failure, without):
		p := proof{suspects[0], failure}
		return q.keepsPassing(p, failure) && q.blame(p)
	}
	p := q.narrow(failure, suspects)
	if !q.followsChange(p, failure) {
		return false
	}
	q.inspectFailure(p)
	return q.blame(p)
}

// keepsPassing runs the test as often as a change's measurement asks for. Unless it passes
// each time, and the measurement holds at least once more, a failure stands.
func (q *inquiry) keepsPassing(p proof, failure result.Attempt) bool {
	measuredAgain := p.MorePasses == 0
	for range p.MorePasses {
		without := q.try(takeAway(p.Change).after(p.with))
		if !q.isClearing(p, failure, without) {
			return false
		}
		measuredAgain = measuredAgain || p.Measured(failure, without)
	}
	return measuredAgain || q.stand(failure)
}

// followsChange reports whether the test goes on failing with a change, and passing without it.
func (q *inquiry) followsChange(p proof, failure result.Attempt) bool {
	if p.Provokes != nil { // it passed before this change too, and to blame the change does not excuse it
		return q.failsWith(p, failure)
	}
	for turn := range turns {
		first, second := q.failsWith, q.passesWithout
		if turn%2 == 1 { // or a test that fails every other time would get through
			first, second = second, first
		}
		if !first(p, failure) || !second(p, failure) {
			return false
		}
	}
	return true
}

// failsWith runs the test with a change again. Unless it fails, the failure stands.
func (q *inquiry) failsWith(p proof, failure result.Attempt) bool {
	return q.fails(q.run(rerun{purpose: result.Recur}.after(p.with))) || q.stand(failure)
}

// passesWithout runs the test without a change again. Unless it passes, a failure stands.
func (q *inquiry) passesWithout(p proof, failure result.Attempt) bool {
	return q.isClearing(p, failure, q.try(takeAway(p.Change).after(p.with)))
}

// isClearing reports whether an attempt without a change passed. If not, a failure stands.
func (q *inquiry) isClearing(p proof, failure, without result.Attempt) bool {
	if q.fails(without) {
		return q.stand(without)
	}
	return p.clearedBy(without) || q.stand(failure)
}

// failsAtTheEndToo reports whether a test made its process fail at the end, and then seemed to
// pass in a shared process that failed there too.
func failsAtTheEndToo(alone, shared result.Attempt) bool {
	return alone.EndFailure != "" && shared.EndFailure != ""
}

// repeatsEndFailure reports whether that is so of a pass and any of the test's own failures.
func (q *inquiry) repeatsEndFailure(pass result.Attempt) bool {
	return slices.ContainsFunc(q.attempts, func(a result.Attempt) bool { return a.Red() && !a.Shared() && failsAtTheEndToo(a, pass) })
}

// clearBoth judges a failure that came again with fewer changes. What clears the second
// clears the first as well, if that could have had the same cause.
func (q *inquiry) clearBoth(first, second result.Attempt) (cleared bool) {
	if !q.clear(second) {
		return false
	}
	cause := q.causes[len(q.causes)-1]
	if cause.suspicion(first) != RuledOut {
		return true
	}
	first.Conditions = takeAway(cause.Change).after(first)
	return q.clear(first)
}

// narrow takes the suspects away one after another, and returns the first without which
// the test passes. It is known to pass without them all.
func (q *inquiry) narrow(failure result.Attempt, suspects []Change) proof {
	last := len(suspects) - 1
	for _, c := range suspects[:last] {
		fewer := q.try(takeAway(c).after(failure))
		if !q.fails(fewer) {
			return proof{c, failure}
		}
		failure = fewer
	}
	return proof{suspects[last], failure}
}

// suspects returns the changes that may have caused a failure. If something points to
// one, that is likely, and comes first. The others then wait for their turn, but for
// a batch, which is slow to make again.
func (q *inquiry) suspects(failure result.Attempt) (suspects []Change, likely bool) {
	if !failure.Red() && !brokeMemory(failure) {
		return nil, false // its tool could not check it, which no change explains
	}
	for _, c := range q.changes {
		switch suspicion := c.suspicion(failure); {
		case suspicion == Likely, c.Screen != "" && q.tripIsExcused(failure):
			return append([]Change{c}, slices.DeleteFunc(q.madeIn(failure), func(other Change) bool { return other.Name != result.Batch })...), true
		case suspicion == Possible:
			suspects = append(suspects, c)
		}
	}
	return suspects, false
}

// madeIn returns the changes that an attempt was made with.
func (q *inquiry) madeIn(a result.Attempt) []Change {
	return slices.DeleteFunc(slices.Clone(q.changes), func(c Change) bool { return !a.Changes.Has(c.Name) })
}

func (q *inquiry) measurementBlames(c Change, failure, pass result.Attempt) bool {
	if c.Screen != "" && q.tripIsExcused(failure) {
		return true
	}
	return c.Measured != nil && c.Measured(failure, pass)
}

func (q *inquiry) blame(p proof) (cleared bool) {
	q.causes = append(q.causes, p)
	return true
}

func (q *inquiry) stand(failure result.Attempt) (cleared bool) {
	if !q.waiting() {
		q.failure = &failure
	}
	return false
}

// try runs the test, and returns the attempt that counts.
func (q *inquiry) try(c result.Conditions) result.Attempt { return q.count(q.take(c)) }

// count counts an attempt as a try. A pass or a skip that a change may have caused
// does not count: the test is tried without that change.
func (q *inquiry) count(a result.Attempt) result.Attempt {
	a = q.seeAll(a)
	if again, doubt := q.doubtOf(a); doubt != "" && !q.fails(a) && !q.waiting() {
		q.doubt = doubt
		return q.try(again.after(a))
	}
	q.tally(a)
	return a
}

// run runs the test to see whether a failure recurs. A pass is not in doubt here.
func (q *inquiry) run(c result.Conditions) result.Attempt { return q.seeAll(q.take(c)) }

func (q *inquiry) tally(a result.Attempt) {
	if q.waiting() {
		return
	}
	switch q.latest = a; {
	case a.Purpose == result.Provoke && q.fails(a):
		q.pass, q.tries = nil, 1 // a pass that came before a failure is no retry of it
	case q.pass != nil:
	case passes(a) && !q.fails(a) && !q.repeatsEndFailure(a):
		q.pass = &a
	default:
		q.tries++
	}
}

// doubtOf says why a pass or a skip may not be the test's own, and how to find out.
func (q *inquiry) doubtOf(a result.Attempt) (_ rerun, doubt string) {
	doubtful := slices.DeleteFunc(q.madeIn(a), func(c Change) bool { return c.Doubt == nil || c.Doubt(a) == "" })
	if len(doubtful) > 0 {
		return takeAway(doubtful...), doubtful[0].Doubt(a)
	}
	for _, need := range []result.Need{result.NeedsFile, result.NeedsSuite} {
		if lacksDependency(a) && !a.Needs.Has(need) {
			return rerun{purpose: result.Confirm, need: need, without: []result.Change{result.Batch}}, "it depends on a test that did not run in its process"
		}
	}
	return rerun{}, ""
}

func lacksDependency(a result.Attempt) bool {
	return a.Status == result.Skipped && a.Risk == result.UnmetDependency
}

// fails reports whether an attempt, taken by itself, would fail its test.
func (q *inquiry) fails(a result.Attempt) bool {
	return a.Red() || brokeMemory(a) || q.own(a).Status.Red()
}

// passes reports whether the test's own code came to a good end. A skip is not one.
func passes(a result.Attempt) bool { return a.Status.Ran() && !a.Status.Red() }

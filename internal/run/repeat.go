package run

import (
	"slices"

	"github.com/cordon-ci/cordon/internal/journal"
	"github.com/cordon-ci/cordon/internal/result"
	"github.com/cordon-ci/cordon/internal/verdict"
)

// repeats is the state of a test under --repeat or --until-fail.
type repeats struct {
	started int
	futile  bool // a copy was skipped, or could not be run
	sum     result.Result
}

// planRepeats marks the tests that repeat: all but fixtures, which serve every copy.
func (l *loop) planRepeats() {
	if !l.Config.Repeating() {
		return
	}
	fixtures := map[string]bool{}
	for _, e := range l.entries {
		if needs := e.Case.Needs; needs != nil {
			for _, name := range slices.Concat(needs.Requires, needs.Cleanup) {
				fixtures[name] = true
			}
		}
	}
	for _, e := range l.entries {
		if e.Case.Needs == nil || !fixtures[e.Case.Needs.Entry] {
			e.repeats = &repeats{}
		}
	}
}

// wantsCopy reports whether a test that has begun to repeat should go on.
func (l *loop) wantsCopy(e *entry) bool {
	r := e.repeats
	return !r.futile && !l.sawFailure && l.stopped == nil && (l.Config.Repeat == 0 || r.started < l.Config.Repeat)
}

// addRepeats keeps the queue just long enough for every slot, a copy of each
// test at a time, so that an endless run takes no more memory than a short one.
func (l *loop) addRepeats() {
	for added := l.Config.Repeating(); added && len(l.fresh) < len(l.slots); {
		added = false
		for _, e := range l.entries {
			if !e.done && e.repeats != nil && e.repeats.started > 0 && l.wantsCopy(e) {
				l.fresh, added = append(l.fresh, &job{units: []*unit{e.newUnit()}, Conditions: l.first()}), true
			}
		}
	}
}

func (l *loop) settleCopy(u *unit, r result.Result) {
	sum := &u.repeats.sum
	*sum = verdict.Repeat(*sum, r)
	kept := slices.ContainsFunc(sum.Attempts, func(a result.Attempt) bool {
		return len(r.Attempts) > 0 && a.Start.Equal(r.Attempts[0].Start)
	})
	switch {
	case !kept:
		l.discardLogs(r.Attempts)
	case r.Status.Red():
		// The failure outlives this process, even if the repeats never end.
		l.emit(journal.Event{ID: u.ID, Attempt: &r.Attempts[len(r.Attempts)-1]})
	}
	u.repeats.futile = u.repeats.futile || r.Status == result.Skipped || r.Status == result.NotRun
	if sum.Repeats.Failures > 0 {
		l.countFailure(u.entry)
	}
	ending := []*entry{u.entry}
	if l.Config.UntilFail {
		// Tests that merely come after it can't wait for an end that may never come.
		l.release(u.entry, func(d *entry) bool { return d.repeats != nil })
		if sum.Repeats.Failures > 0 && !l.sawFailure {
			l.sawFailure, ending = true, l.entries
		}
	}
	for _, e := range ending {
		if !e.done && e.repeats != nil && e.repeats.started > 0 && len(e.units) == 0 && !l.wantsCopy(e) {
			l.concludeRepeats(e)
		}
	}
}

func (l *loop) concludeRepeats(e *entry) {
	wanted := l.Config.Repeat
	if l.sawFailure || e.repeats.sum.Status == result.Skipped {
		wanted = 0
	}
	l.conclude(e, verdict.EndRepeats(e.repeats.sum, wanted))
}

package verdict

import (
	"cmp"
	"fmt"
	"iter"
	"slices"

	"github.com/cordon-ci/cordon/internal/result"
)

// rerun says how an attempt differs from an earlier one. It has no way to drop a need.
type rerun struct {
	purpose result.Purpose
	need    result.Need     // one more that the test has
	without []result.Change // taken away
	tool    *result.Tool    // in place of the earlier one
	only    []string        // for a probe, the parts of a change that it has
}

// after returns the conditions of the rerun. All reruns are made here.
func (r rerun) after(a result.Attempt) result.Conditions {
	c := a.Conditions
	c.Purpose, c.Only, c.Changes = r.purpose, r.only, c.Changes.Without(r.without...)
	if r.need != "" {
		c.Needs = c.Needs.With(r.need)
	}
	if r.tool != nil {
		c.Tool = *r.tool
	}
	if c.ToolName != "" && !c.Needs.Has(result.NeedsPools) {
		c.Changes = c.Changes.With(result.PoolsOff) // a tool sees no overrun inside a pool
	}
	return c
}

// takeAway is the rerun without some changes, and without what they bring along.
func takeAway(changes ...Change) rerun {
	r := rerun{purpose: result.Confirm}
	for _, c := range changes {
		r.without = append(append(r.without, c.Name), c.Brings...)
	}
	return r
}

// attemptLog hands out a test's attempts, each once, and notes the first that it lacks.
type attemptLog struct {
	attempts []result.Attempt
	taken    []bool
	voids    int

	next      *result.Conditions // the attempt to make, once the inquiry is waiting for it
	doubt     string             // why the last pass or skip did not count
	abandoned string             // why no more attempts are made, though the inquiry waits
}

func newAttemptLog(attempts []result.Attempt) attemptLog {
	return attemptLog{attempts: attempts, taken: make([]bool, len(attempts))}
}

func (l *attemptLog) waiting() bool { return l.next != nil || l.abandoned != "" }

// ask makes c the next attempt, unless there is one already. It gets all the needs that
// any attempt has had.
func (l *attemptLog) ask(c result.Conditions) {
	if l.waiting() {
		return
	}
	for _, a := range l.attempts {
		c.Needs = c.Needs.With(a.Needs...)
	}
	l.next = &c
}

// take returns an attempt that was made under these conditions. If there is none, it
// asks for one, and returns an attempt that neither fails nor passes.
func (l *attemptLog) take(c result.Conditions) result.Attempt {
	for i, a := range l.attempts {
		fits := a.Purpose == c.Purpose && a.SameSetUp(c) && len(c.Needs.Without(a.Needs...)) == 0
		if fits && !l.taken[i] && !l.waiting() {
			l.taken[i] = true
			return a
		}
	}
	l.ask(c)
	return result.Attempt{Conditions: c, Status: result.NotRun}
}

// untaken yields the tries that nothing has called for: first attempts and retries.
func (l *attemptLog) untaken() iter.Seq[result.Attempt] {
	return func(yield func(result.Attempt) bool) {
		for i, a := range l.attempts {
			madeUpFor := isVoid(a) && slices.ContainsFunc(l.attempts[i+1:], func(later result.Attempt) bool { return later.Purpose == result.First })
			if l.taken[i] || !isTry(a) || madeUpFor {
				continue
			}
			if l.taken[i] = true; l.waiting() || !yield(a) {
				return
			}
		}
	}
}

// isTry reports whether an attempt can show that its test passes or fails.
func isTry(a result.Attempt) bool {
	return a.HasOwnTool() && a.Purpose != result.Probe && a.Purpose != result.Diagnose
}

// isVoid reports whether an attempt was cut short by something other than its test.
func isVoid(a result.Attempt) bool { return a.Void != "" || a.Status == result.NotRun }

func whyVoid(a result.Attempt) string { return cmp.Or(a.Void, a.Message) }

// maxVoids ends the attempts at a test that takes the machine down each time.
const maxVoids = 3

// seeAll returns the attempt if all of it was seen, and otherwise the one that was
// made in its place.
func (q *inquiry) seeAll(a result.Attempt) result.Attempt {
	if q.waiting() {
		return result.Attempt{Conditions: a.Conditions, Status: result.NotRun}
	}
	again, unseen := q.seeMore(a)
	if unseen == "" {
		return a
	}
	if isVoid(a) {
		if q.voids++; q.voids == maxVoids {
			q.abandoned = fmt.Sprintf("it could not be judged in %d attempts; the last one ended with: %s", maxVoids, unseen)
		}
	}
	if q.doubt = unseen; again.purpose == result.First {
		again.purpose = result.Confirm
	}
	whole := q.run(again.after(a))
	switch {
	case isVoid(a), excusedFatal(a) != nil:
	case exitIsExcused(a):
		q.remarks = append(q.remarks, unseen+"; it passed with that check off")
	case a.Status.Red() && !whole.Red() && !q.waiting():
		return a // the tool saw too little, but the failure was the test's own
	}
	return whole
}

// maxSkipKernels bounds the reruns that skip-kernel rules can cause.
const maxSkipKernels = 16

// seeMore says what kept an attempt from being seen whole, or "", and how to do better.
func (p Policy) seeMore(a result.Attempt) (again rerun, unseen string) {
	tool := a.Tool
	again = rerun{purpose: a.Purpose, tool: &tool}
	if p.SkipKernels != nil && len(a.SkipKernels) < maxSkipKernels {
		tool.SkipKernels = result.SetOf(a.SkipKernels...).With(p.SkipKernels(a.Findings)...)
	}
	switch {
	case isVoid(a) && a.Changes.Has(result.GuessedOneStream): // it may have been ended for using several
		return rerun{purpose: a.Purpose, without: []result.Change{result.GuessedOneStream}}, cmp.Or(whyVoid(a), "it was cut short")
	case isVoid(a): // it may have been its parent that failed
		return rerun{purpose: a.Purpose, need: result.NeedsNewProcess}, cmp.Or(whyVoid(a), "it was cut short")
	case len(tool.SkipKernels) > len(a.SkipKernels):
		return again, "a rule skips one of its kernels"
	case a.Signs.Has(result.Overflow) && !a.Options.Has(result.AllReports):
		tool.Options = tool.Options.With(result.AllReports)
		return again, "the sanitizer reached its print limit"
	case exitIsExcused(a):
		tool.Options, again.need = tool.Options.With(result.Muted), result.NeedsNewProcess // a forked test would keep its parent's
		return again, "a host sanitizer changed its exit code, for a suppressed or known finding"
	}
	return again, ""
}

// skipped returns the findings for which kernels were left out of a later try.
func (q *inquiry) skipped() (findings []result.Finding) {
	tries := q.allTries()
	for i := 1; i < len(tries); i++ {
		before, after := tries[i-1], tries[i]
		newlySkipped := result.SetOf(after.SkipKernels...).Without(before.SkipKernels...)
		for _, f := range before.Findings {
			names := []string{f.Kernel}
			if q.SkipKernels != nil { // which may name just some instances of a template
				names = append(names, q.SkipKernels([]result.Finding{f})...)
			}
			if f.Excused() && newlySkipped.Has(names...) && !hasBug(findings, f) {
				findings = append(findings, f)
			}
		}
	}
	return findings
}

// allTries returns the tries that ran to an end.
func (l *attemptLog) allTries() []result.Attempt {
	return l.where(func(a result.Attempt) bool { return isTry(a) && !isVoid(a) })
}

func (l *attemptLog) where(keep func(result.Attempt) bool) []result.Attempt {
	return slices.DeleteFunc(slices.Clone(l.attempts), func(a result.Attempt) bool { return !keep(a) })
}

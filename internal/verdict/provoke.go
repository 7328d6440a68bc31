package verdict

import (
	"fmt"
	"slices"

	"github.com/cordon-ci/cordon/internal/result"
)

// Some changes are made only to provoke a bug, as holding a stream back does. A test gets them
// one at a time, once it has passed without. A failure is then judged like that of any change.

// provoke asks for an attempt with the next such change that the test has not had.
func (q *inquiry) provoke() {
	if q.waiting() || q.pass == nil || q.pass.Status == result.XFailed || q.failure != nil && !q.isFlaky() {
		return
	}
	tries := q.allTries()
	var latestPass result.Attempt // which saw all of the test and, unlike the first, no other test
	for _, a := range tries {
		if passes(a) {
			latestPass = a
		}
	}
	for _, c := range q.changes {
		had := slices.ContainsFunc(tries, func(a result.Attempt) bool { return a.Changes.Has(c.Name) })
		if c.Provokes != nil && !had && c.Provokes(latestPass) {
			next := rerun{purpose: result.Provoke, without: inTheWay(latestPass)}.after(*q.pass)
			next.Changes, q.doubt = next.Changes.With(c.Name), "it had yet to run "+c.With
			q.ask(next)
			return
		}
	}
}

// inTheWay returns the shortcuts that could keep a provoked bug from showing. One connection
// makes streams wait for each other, which takes two.
func inTheWay(pass result.Attempt) []result.Change {
	if pass.Streams.In(1) == 0 {
		return []result.Change{result.Batch}
	}
	return shortcuts
}

func (q *inquiry) provoked() bool {
	return slices.ContainsFunc(q.attempts, func(a result.Attempt) bool { return a.Purpose == result.Provoke })
}

// passedOverHints counts the tests in which their tool had nothing to provoke.
func passedOverHints(tests []result.Result) (hints []string) {
	var tools []string
	ran, passedOver := map[string]int{}, map[string]int{}
	for _, r := range tests {
		if r.Status.Ran() {
			ran[r.Tool]++
		}
		if r.PassedOver {
			tools, passedOver[r.Tool] = append(tools, r.Tool), passedOver[r.Tool]+1
		}
	}
	for _, tool := range result.SetOf(tools...) {
		hints = append(hints, fmt.Sprintf("%s passed over %d of %d tests, in which it had nothing to check", tool, passedOver[tool], ran[tool]))
	}
	return hints
}

package verdict

import (
	"slices"

	"github.com/cordon-ci/cordon/internal/result"
)

// Some changes are made of parts, as a batch is of its earlier tests. Once such a change
// is proved to make a test fail, probes halve its parts to find the one to blame.

// narrowest returns the latest failure with the fewest parts of a proved change.
func (q *inquiry) narrowest(p proof) (failure result.Attempt, culprits []string) {
	if failure = p.with; p.Parts == nil {
		return failure, nil
	}
	for _, a := range q.attempts {
		parts := p.Parts(a)
		noMore := len(parts) > 0 && (culprits == nil || len(parts) <= len(culprits))
		if noMore && a.Changes.Has(p.Name) && q.fails(a) {
			failure, culprits = a, parts
		}
	}
	return failure, culprits
}

// culprits returns the fewest parts of a change that are known to make the test fail.
func (q *inquiry) culprits(p proof) []string {
	_, culprits := q.narrowest(p)
	return culprits
}

// probe asks for an attempt with half of the culprits, until neither half is enough.
func (q *inquiry) probe() {
	for _, p := range q.causes {
		suspects := q.culprits(p)
		if len(suspects) < 2 || q.failure != nil || q.OnlyFindings && p.Bug == nil {
			continue
		}
		// The later half is the likelier.
		for _, half := range [][]string{suspects[len(suspects)/2:], suspects[:len(suspects)/2]} {
			if !slices.ContainsFunc(q.attempts, func(a result.Attempt) bool { return a.Changes.Has(p.Name) && slices.Equal(a.Only, half) }) {
				q.ask(rerun{purpose: result.Probe, only: half}.after(p.with))
			}
		}
	}
}

// bugs returns the findings that the proved changes amount to, with rules applied.
func (q *inquiry) bugs() (found []result.Finding, in result.Attempt) {
	deepest := q.deepest()
	for _, p := range q.causes {
		if p.Bug != nil && (p.Depth == nil || p.Name == deepest) {
			failure, _ := q.narrowest(p)
			found, in = append(found, p.Bug(failure)), p.with
		}
	}
	if q.Excuse != nil && len(found) > 0 {
		found = q.Excuse(found)
	}
	return found, in
}

// deepest returns the proved change that has the greatest Depth, if any has one.
func (q *inquiry) deepest() (name result.Change) {
	greatest := -1
	for _, p := range q.causes {
		if failure, _ := q.narrowest(p); p.Depth != nil && p.Depth(failure) > greatest {
			name, greatest = p.Name, p.Depth(failure)
		}
	}
	return name
}

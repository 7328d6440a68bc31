package verdict

import (
	"slices"

	"github.com/cordon-ci/cordon/internal/result"
)

// Some changes are made of parts, as a batch is of its earlier tests. Once such a change
// is proved to make a test fail, probes halve its parts to find the one to blame.

// culprits returns the fewest parts of a change that are known to make the test fail.
func (q *inquiry) culprits(c Change) (fewest []string) {
	if c.Parts == nil {
		return nil
	}
	for _, a := range q.attempts {
		parts := c.Parts(a)
		fewer := len(parts) > 0 && (fewest == nil || len(parts) < len(fewest))
		if fewer && a.Changes.Has(c.Name) && q.fails(a) {
			fewest = parts
		}
	}
	return fewest
}

// probe asks for an attempt with half of the culprits, until neither half is enough.
func (q *inquiry) probe() {
	for _, p := range q.causes {
		suspects := q.culprits(p.Change)
		if len(suspects) < 2 || q.failure != nil {
			continue
		}
		// The later half is the likelier.
		for _, half := range [][]string{suspects[len(suspects)/2:], suspects[:len(suspects)/2]} {
			if !slices.ContainsFunc(q.attempts, func(a result.Attempt) bool { return slices.Equal(a.Only, half) }) {
				q.ask(rerun{purpose: result.Probe, only: half}.after(p.with))
			}
		}
	}
}

// bugs returns the findings that the proved changes amount to, with rules applied.
func (q *inquiry) bugs() (found []result.Finding, in result.Attempt) {
	for _, p := range q.causes {
		if p.Bug != nil {
			found, in = append(found, p.Bug(q.culprits(p.Change))), p.with
		}
	}
	if q.Excuse != nil && len(found) > 0 {
		found = q.Excuse(found)
	}
	return found, in
}

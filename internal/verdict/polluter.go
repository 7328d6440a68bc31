package verdict

import (
	"slices"

	"github.com/cordon-ci/cordon/internal/result"
)

// polluters returns the fewest tests that are known to make this one fail, if they run
// before it in a batch.
func (q *inquiry) polluters() []string {
	var fewest []string
	for _, a := range q.attempts {
		if a.Status.Red() && len(a.After) > 0 && (fewest == nil || a.Purpose == result.Probe) {
			fewest = a.After
		}
	}
	return fewest
}

// probe asks for a batch with half of the polluters, until neither half is enough.
func (q *inquiry) probe() {
	i := slices.IndexFunc(q.causes, func(p proof) bool { return p.Name == result.Batch })
	suspects := q.polluters()
	if i < 0 || q.failure != nil || len(suspects) < 2 {
		return
	}
	// The nearer half is the likelier.
	for _, half := range [][]string{suspects[len(suspects)/2:], suspects[:len(suspects)/2]} {
		if !slices.ContainsFunc(q.attempts, func(a result.Attempt) bool { return slices.Equal(a.After, half) }) {
			q.ask(rerun{purpose: result.Probe, before: half}.after(q.causes[i].with))
		}
	}
}

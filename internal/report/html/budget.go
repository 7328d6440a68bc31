package html

import (
	"encoding/json"

	"github.com/cordon-ci/cordon/internal/result"
)

// The bytes of detail that a page holds, which decide how soon it opens.
const (
	failuresRoom = 16 << 20
	othersRoom   = 4 << 20
	maxFailure   = 128 << 10 // some 1,500 lines of output
	maxOther     = 8 << 10
	// minShare is the least room in which a log says anything. With less for
	// each, the first tests get this much and the last get none.
	minShare = 1 << 10
	// examples is how many causes have one failure told in full whatever the
	// room: the page opens on these.
	examples = 32
)

type pool struct{ bytes, takers, most int }

// budget shares the page's room among the tests that have details to show.
type budget struct {
	run              *report
	failures, others pool
	isExample        map[int]bool
}

func newBudget(run *report, causes []cause) *budget {
	b := &budget{run, pool{failuresRoom, 0, maxFailure}, pool{othersRoom, 0, maxOther}, map[int]bool{}}
	for _, c := range causes[:min(len(causes), examples)] {
		b.isExample[c.Tests[0]] = true
	}
	for i := range run.Tests {
		if p := b.pool(&run.Tests[i]); p != nil {
			p.takers++
		}
	}
	return b
}

// pool returns the pool that pays for r's details, or nil if it has none.
func (b *budget) pool(r *result.Result) *pool {
	switch {
	case r.Status.Red() || r.Status == result.Flaky:
		return &b.failures
	case hasOwnLog(r) || len(r.Findings) > 0 || len(r.Warnings)+len(r.Raised) > 0 || len(r.Attempts) > 1 || len(ranksOf(r)) > 0:
		return &b.others
	}
	return nil
}

// hasOwnLog is false for a test of a batch, whose output is shown only if it failed.
func hasOwnLog(r *result.Result) bool {
	i := mainAttempt(r)
	return r.Log != "" && (i < 0 || !r.Attempts[i].Shared())
}

// encode returns the run's ith test, with details if there is room.
func (b *budget) encode(i int) ([]byte, error) {
	r := &b.run.Tests[i]
	t := testOf(r)
	p := b.pool(r)
	if p == nil {
		return json.Marshal(t)
	}
	share := min(max(p.bytes/p.takers, minShare), p.most)
	p.takers--
	switch {
	case b.isExample[i]:
		share = p.most
	case p.bytes <= 0:
		t.Cut = true
		return json.Marshal(t)
	}
	t.Detail = b.run.detail(r, share)
	data, err := json.Marshal(t)
	p.bytes -= len(data)
	return data, err
}

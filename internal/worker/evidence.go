package worker

import (
	"cmp"
	"time"

	"github.com/cordon-ci/cordon/internal/check"
	"github.com/cordon-ci/cordon/internal/check/finding"
	"github.com/cordon-ci/cordon/internal/result"
)

// readWatches puts in the attempt what the tools saw on each rank.
func (p *process) readWatches(a *result.Attempt) {
	for _, r := range p.byBlame() {
		seen := result.Attempt{Conditions: a.Conditions}
		evidence := check.Evidence{Exit: r.result.Exit, Output: r.result.Output, Attempt: &seen}
		if r.watches.read(&evidence); r.stopped {
			seen.Unchecked = "" // its test can't pass anyway, and this is not why
		} else {
			r.result.Exit = evidence.Exit
		}
		if p.launcher != nil {
			p.nameRank(&seen, r.number)
			r.reported = len(seen.Findings)+len(seen.Trips()) > 0 || seen.Unchecked != ""
			// Only now are its whole output and its true exit known.
			if r.noteFailure(time.Now()); !r.hasFailure() {
				r.failedAt = time.Time{}
			}
		}
		a.Findings, a.Screening = append(a.Findings, seen.Findings...), a.Screening.Join(seen.Screening)
		a.Streams = a.Streams.Join(seen.Streams)
		a.Recording = a.Recording.Join(seen.Recording)
		a.Unchecked, a.Signs, a.Fault = cmp.Or(a.Unchecked, seen.Unchecked), a.Signs.With(seen.Signs...), cmp.Or(a.Fault, seen.Fault)
	}
	if len(p.ranks) > 1 {
		a.Findings = finding.FoldRanks(a.Findings)
	}
}

// nameRank marks all that the tools saw as one rank's.
func (p *process) nameRank(seen *result.Attempt, rank int) {
	ranks := []int{rank}
	for i := range seen.Findings {
		seen.Findings[i].Ranks = ranks
	}
	for i := range seen.Trips() {
		seen.Screening.Trips[i].Text += " on " + result.NameRanks(ranks)
	}
	if seen.Unchecked != "" {
		seen.Unchecked = p.onRanks(ranks, seen.Unchecked)
	}
}

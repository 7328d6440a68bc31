package html

import (
	"slices"

	"github.com/cordon-ci/cordon/internal/report/explain"
	"github.com/cordon-ci/cordon/internal/result"
)

type rank struct {
	Rank    int           `json:"rank"`
	Status  result.Status `json:"status"`
	Stopped bool          `json:"stopped,omitempty"`
	Message string        `json:"message,omitempty"`
	Log     string        `json:"log,omitempty"` // unless it is the test's own
}

// ranksOf returns the ranks of the attempt that decided t's verdict.
func ranksOf(t *result.Result) []result.Rank {
	if i := mainAttempt(t); i >= 0 {
		return t.Attempts[i].Ranks
	}
	return nil
}

// rankOf tells how one of t's ranks ended, with about limit bytes of its output.
func rankOf(r result.Rank, t *result.Result, limit int) rank {
	for _, f := range result.Open(t.Findings) {
		if !r.Status.Red() && slices.Contains(f.Ranks, r.Rank) {
			r.Status, r.Stopped, r.Message = result.Failed, false, f.String()
		}
	}
	shown := rank{Rank: r.Rank, Status: r.Status, Stopped: r.Stopped, Message: explain.Shorten(explain.FirstLine(r.Message), maxHeadline)}
	if r.Log != t.Log {
		shown.Log = explain.ReadLog(r.Log, limit)
	}
	return shown
}

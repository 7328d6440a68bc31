package dispatch

import (
	"slices"
	"time"

	"github.com/cordon-ci/cordon/internal/history"
	"github.com/cordon-ci/cordon/internal/plan"
	"github.com/cordon-ci/cordon/internal/result"
	"github.com/cordon-ci/cordon/internal/verdict"
	"github.com/cordon-ci/cordon/suites"
)

const (
	// firstPieceSize is as many tests as an incident's line to paste may name,
	// since those must share a process again.
	firstPieceSize = 32
	// pieceGrowth gets quick tests to a full batch in two steps.
	pieceGrowth = 8
)

// pacing bounds a batch whose process can't end early, and whose tests have never
// been timed. It runs in pieces, each sized by the pace of the one before.
type pacing struct {
	piece int         // how many tests to run, or 0 for all
	held  []*instance // the others, once the job has started
}

// longestBatch returns the length to which batches of tests like t are cut.
func longestBatch(t *plan.Test) time.Duration {
	const workPerStart = 10
	return max(enough, workPerStart*t.Source.Startup)
}

// LikelyBatches guesses, before any suite is listed, how many batches will start at once.
func LikelyBatches(h *history.History) int {
	var work time.Duration
	for _, t := range h.Tests {
		if t.Batched != nil {
			work += t.Batched.Duration()
		}
	}
	return 1 + int(work/(2*batchWorth)) // a start is taken to cost as much as batchWorth
}

// firstPiece returns how many of a batch's tests to begin with, or 0 for all.
func (b *batcher) firstPiece(batch []*instance) int {
	untimed := slices.DeleteFunc(slices.Clone(batch), func(in *instance) bool {
		return b.options.History.Tests[in.ID] != history.Test{}
	})
	if len(untimed) <= firstPieceSize || suites.TraitsOf(batch[0].Kind).EndsEarly {
		return 0
	}
	return firstPieceSize
}

func inPieces(piece int, jobs []*job) []*job {
	for _, j := range jobs {
		j.piece = piece
	}
	return jobs
}

// holdBack leaves a job that is about to start just one piece of its tests.
func (j *job) holdBack() {
	if j.piece > 0 && len(j.instances) > j.piece {
		j.instances, j.held = j.instances[:j.piece:j.piece], j.instances[j.piece:]
	}
}

// nextPieces returns the jobs for the tests that a job held back.
func (b *batcher) nextPieces(j *job, e JobEnded) []*job {
	if len(j.held) == 0 {
		return nil
	}
	piece, split := j.piece, b.jobsFor
	if e.Orderly {
		took := time.Millisecond
		for _, a := range e.Attempts {
			took += a.Duration.Duration()
		}
		fit := int(time.Duration(piece) * longestBatch(j.held[0].Test) / took)
		piece = max(2, min(fit, pieceGrowth*piece))
		if len(j.held) > fit {
			split = b.inHalves
		}
	}
	return inPieces(piece, split(j.held, j.Conditions, 0))
}

// failuresLeft returns after how many failures a shared process may end, because
// --maxfail will then most likely stop the run. It is 0 if the process must go on.
func (d *Dispatcher) failuresLeft(j *job) int {
	// A file that is cut for a failure that doesn't stand would part its tests for nothing.
	mayBeCleared := func(in *instance) bool {
		r, next := verdict.Decide(d.options.Policy(in.Test), []result.Attempt{{Conditions: j.Conditions, Status: result.Failed}})
		return !r.Status.Red() || next != nil
	}
	if d.options.MaxFail == 0 || !j.shared() || j.Purpose != result.First || j.FollowsOthers() && slices.ContainsFunc(j.instances, mayBeCleared) {
		return 0
	}
	return d.options.MaxFail - d.failures
}

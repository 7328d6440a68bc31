package run

import (
	"fmt"
	"iter"
	"time"

	"github.com/cordon-ci/cordon/internal/history"
	"github.com/cordon-ci/cordon/internal/plan"
	"github.com/cordon-ci/cordon/internal/report/console"
	"github.com/cordon-ci/cordon/internal/result"
)

// estimate tells the time left from how fast the expected work is getting done.
type estimate struct {
	history     *history.History
	batched     bool
	began       time.Time
	unjudged    int
	left, spent time.Duration // of expected work
}

func newEstimate(tests iter.Seq[*plan.Test], h *history.History, batched bool) *estimate {
	e := &estimate{history: h, batched: batched, began: time.Now()}
	for t := range tests {
		e.unjudged++
		e.left += e.expected(t.ID)
	}
	return e
}

func (e *estimate) expected(id string) time.Duration {
	if t, ok := e.history.Tests[id]; ok {
		return t.Length(e.batched) + time.Millisecond
	}
	return time.Second
}

// count takes in a test's verdict.
func (e *estimate) count(id string, r result.Result) {
	e.unjudged--
	if e.left -= e.expected(id); len(r.Attempts) > 0 {
		e.spent += e.expected(id)
	}
}

// timeLeft returns 0 until there is something to go by.
func (e *estimate) timeLeft() time.Duration {
	if e.spent == 0 {
		return 0
	}
	return time.Duration(float64(time.Since(e.began)) * float64(e.left) / float64(e.spent))
}

func (d *driver) showProgress() {
	total := len(d.journal.record.Results)
	progress := console.Progress{Done: total - d.estimate.unjudged, Total: total, Left: d.estimate.timeLeft()}
	for _, p := range d.running {
		if p == nil {
			continue
		}
		tests := p.Tests[len(p.After):]
		id := tests[0].ID
		if len(tests) > 1 {
			id += fmt.Sprintf(" and %d more", len(tests)-1)
		} else if p.Purpose != result.First {
			id += fmt.Sprintf(" (%s)", p.Purpose)
		}
		progress.Running = append(progress.Running, console.Running{ID: id, Since: p.since})
	}
	d.Console.Progress(progress)
}

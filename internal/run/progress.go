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
		e.add(t.ID)
	}
	return e
}

// add takes in a test that has yet to run.
func (e *estimate) add(id string) {
	e.unjudged++
	e.left += e.expected(id)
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

// timeLeft returns 0 until there is something to go by. The work under way counts too,
// or one quick verdict beside a long test would make the run look endless.
func (e *estimate) timeLeft(running []*process, now time.Time) time.Duration {
	if e.spent == 0 {
		return 0
	}
	var underWay time.Duration
	for _, p := range running {
		if p == nil {
			continue
		}
		var expected time.Duration
		for _, t := range p.Tests {
			expected += e.expected(t.ID)
		}
		underWay += min(now.Sub(p.since), expected)
	}
	return time.Duration(float64(now.Sub(e.began)) * float64(max(e.left-underWay, 0)) / float64(e.spent+underWay))
}

func (d *driver) showProgress() {
	progress := console.Progress{Done: d.tests - d.estimate.unjudged, Total: d.tests, Left: d.estimate.timeLeft(d.running, time.Now())}
	for _, p := range d.running {
		if p == nil {
			continue
		}
		current, since := d.slots[p.Slot].Progress()
		running := console.Running{ID: p.Tests[max(current, 0)].ID, Since: p.since}
		if current >= 0 {
			running.Since = since
		}
		switch {
		case p.Purpose != result.First:
			running.ID += fmt.Sprintf(" (%s)", p.Purpose)
		case len(p.Tests) > 1:
			// These have run, though their verdicts wait for the process's end.
			progress.Done += max(current, 0)
			if !p.Fed {
				running.ID += fmt.Sprintf(" (%d of %d)", max(current, 0)+1, len(p.Tests))
			}
		}
		progress.Running = append(progress.Running, running)
	}
	d.Console.Progress(progress)
}

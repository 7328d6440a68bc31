package run

import (
	"fmt"
	"time"

	"github.com/cordon-ci/cordon/internal/history"
	"github.com/cordon-ci/cordon/internal/report/console"
	"github.com/cordon-ci/cordon/internal/result"
)

// pace estimates the time left from how fast the expected work is getting done.
type pace struct {
	began       time.Time
	done        int
	left, spent time.Duration // of expected work
}

// expect counts a test in.
func (p *pace) expect(e *entry, h *history.History, batched bool) {
	if p.began = time.Now(); e.done {
		p.done++
		return
	}
	e.expected = time.Second
	if t, ok := h.Tests[e.ID]; ok {
		e.expected = t.Length(batched) + time.Millisecond
	}
	p.left += e.expected
}

// pass counts a test as done.
func (p *pace) pass(e *entry, r result.Result) {
	p.done++
	if p.left -= e.expected; len(r.Attempts) > 0 {
		p.spent += e.expected
	}
}

func (l *loop) progress() console.Progress {
	p := console.Progress{Done: l.pace.done, Total: len(l.entries)}
	if l.pace.spent > 0 {
		p.Left = time.Duration(float64(time.Since(l.pace.began)) * float64(l.pace.left) / float64(l.pace.spent))
	}
	for _, j := range l.running {
		if j == nil {
			continue
		}
		id := j.units[0].ID
		if len(j.units) > 1 {
			id += fmt.Sprintf(" and %d more", len(j.units)-1)
		} else if j.Purpose != result.First {
			id += fmt.Sprintf(" (%s)", j.Purpose)
		}
		p.Running = append(p.Running, console.Running{ID: id, Since: j.since})
	}
	return p
}

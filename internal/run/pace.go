package run

import (
	"fmt"
	"slices"
	"time"

	"github.com/cordon-ci/cordon/internal/console"
	"github.com/cordon-ci/cordon/internal/history"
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

// What docs/performance.md measures: the time that a GPU spends on each new
// context, and the part of it that one device connection saves.
const (
	contextCost     = 200 * time.Millisecond
	fastStartSaving = 0.6
)

// startupHint says what the faster modes would save, if the run was mostly start-up.
func (l *loop) startupHint() string {
	const fewTests, shortRun = 20, 5 * time.Second
	var attempts []result.Attempt
	var lengths []result.Seconds
	for _, r := range l.record.Results {
		if len(r.Attempts) > 0 && r.Kind != "command" {
			attempts, lengths = append(attempts, r.Attempts[0]), append(lengths, r.Attempts[0].Duration)
		}
	}
	wall := time.Since(l.pace.began)
	if l.Config.Isolate == "batch" || l.Config.Repeating() || len(attempts) < fewTests || wall < shortRun {
		return ""
	}
	// A test makes its context in its own time, so that part is inferred: it is
	// at most what nearly all tests took, and what queueing for a GPU can cost.
	var context, startup, contexts, total result.Seconds
	if slices.Sort(lengths); l.shop.HasGPUs {
		context = min(lengths[len(lengths)/4], result.SecondsOf(contextCost*time.Duration(len(l.slots))/time.Duration(len(l.gpus))))
	}
	for _, a := range attempts {
		total += a.Duration
		startup += min(a.Duration, max(a.Startup, context))
		contexts += min(a.Duration, context)
	}
	if 2*startup < total {
		return ""
	}
	hint := fmt.Sprintf("most of this run was start-up: --isolate batch would save about %.0fs", wall.Seconds()*float64(startup/total))
	if contexts > 0 && !l.Config.FastStart {
		hint += fmt.Sprintf(", --fast-start about %.0fs", wall.Seconds()*fastStartSaving*float64(contexts/total))
	}
	return hint
}

// Package console shows a run as pytest would, on a terminal or in a CI log.
package console

import (
	"fmt"
	"io"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/cordon-ci/cordon/internal/report/explain"
	"github.com/cordon-ci/cordon/internal/result"
)

// Options say what to show, and on what.
type Options struct {
	Verbosity int        // -1 quiet, 0, 1 or 2
	Color     bool       // use ANSI colours
	Live      bool       // the writer is a terminal: draw the progress bar
	Width     func() int // in columns; nil, or a result of 0, means 80
	Durations int        // how many of the slowest tests to list
	// Mask hides the secrets in notices and output, which don't come from the journal. It may be nil.
	Mask func(string) string
}

// Console writes a run's progress and summary. Its methods may be called from
// several goroutines. Write errors are ignored, so that a closed pipe can't
// cost a run its reports.
type Console struct {
	opts Options

	mu        sync.Mutex
	w         io.Writer
	pending   strings.Builder // what the current call has printed
	printedAt time.Time
	done      int
	total     int
	failures  int
	shownLogs map[string]string // by path, the test under which each was printed
	progress  Progress
	barLines  int // on the screen now
	drawnAt   time.Time
	finished  bool
	partial   []byte // a test's last line, not yet ended
	partialAt time.Time
}

// New returns a Console that writes to w.
func New(w io.Writer, o Options) *Console {
	if o.Mask == nil {
		o.Mask = func(text string) string { return text }
	}
	return &Console{w: w, opts: o, printedAt: time.Now(), shownLogs: map[string]string{}}
}

// update runs f under the lock, and writes what it printed above the bar.
func (c *Console) update(f func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	f()
	if c.pending.Len() > 0 {
		c.flush()
	}
}

// flush uses one write, so that the bar doesn't flicker.
func (c *Console) flush() {
	_, _ = io.WriteString(c.w, c.eraseBar()+c.pending.String()+c.drawBar())
	c.pending.Reset()
	c.printedAt = time.Now()
}

// Header says what the run is made on and with, and how many tests it has.
func (c *Console) Header(info result.Info, tests int) {
	c.update(func() {
		c.total = tests
		if c.opts.Verbosity < 0 {
			return
		}
		c.banner(bold, "=", "test session starts")
		about := []string{strings.TrimSpace("cordon " + info.Cordon)}
		if info.Host != "" {
			about[0] += " on " + info.Host
		}
		if info.Commit != "" {
			about = append(about, fmt.Sprintf("commit %.12s", info.Commit))
		}
		if info.Profile != "" {
			about = append(about, "profile "+info.Profile)
		}
		if info.Shard != nil {
			about = append(about, fmt.Sprintf("shard %d/%d", info.Shard.Index, info.Shard.Count))
		}
		if info.Jobs > 0 {
			about = append(about, explain.Count(info.Jobs, "job"))
		}
		c.print(plain, strings.Join(about, ", "))

		if len(info.GPUs) > 0 { // or else a note says why there are none
			c.print(plain, strings.TrimSuffix("gpus: "+explain.GPUs(info.GPUs)+", driver "+info.Driver, ", driver "))
		}
		if len(info.Tools) > 0 {
			c.print(plain, explain.Tools(&info))
		}
		for _, note := range info.Notes {
			c.print(plain, note)
		}
		if info.Deselected > 0 {
			c.print(bold, fmt.Sprintf("collected %s / %d deselected / %d selected", explain.Count(tests+info.Deselected, "test"), info.Deselected, tests))
		} else {
			c.print(bold, "collected "+explain.Count(tests, "test"))
		}
		c.blank()
	})
}

// Result shows a test's final verdict.
func (c *Console) Result(r result.Result) {
	c.update(func() {
		c.endOutput()
		c.done++
		if r.Status.Red() {
			c.failures++
		}
		if !c.shows(&r) {
			return
		}
		total := fmt.Sprint(max(c.total, c.done))
		spans := []span{
			{faint, fmt.Sprintf("[%*d/%s] ", len(total), c.done, total)},
			{statusStyle(r.Status), fmt.Sprintf("%-7s ", strings.ToUpper(string(r.Status)))},
			{plain, explain.Name(r.ID)},
			{faint, fmt.Sprintf(" (%.2fs)", r.Duration)},
		}
		if why := explain.Headline(&r); why != "" && r.Status != result.Passed {
			spans = append(spans, span{plain, " - " + explain.Shorten(why, c.reasonRoom(&r, spans))})
		}
		c.line(spans...)
	})
}

// reasonRoom keeps a failure to one row of a terminal, where that leaves enough
// of its reason to read. The summary has all of it.
func (c *Console) reasonRoom(r *result.Result, before []span) int {
	room := c.width() - len(" - ")
	for _, s := range before {
		room -= utf8.RuneCountInString(s.text)
	}
	if c.opts.Live && r.Status.Red() && room >= minReason {
		return room
	}
	return maxReason
}

func (c *Console) shows(r *result.Result) bool {
	switch {
	case c.opts.Verbosity > 0 || r.Status.Red() || r.Status == result.Flaky:
		return true
	case c.opts.Verbosity < 0:
		return false
	case r.Status == result.NotRun:
		// An interrupt leaves thousands that never started.
		return len(r.Attempts) > 0
	}
	return r.Status != result.Passed || !c.opts.Live
}

// Notice shows text at once.
func (c *Console) Notice(text string) {
	c.update(func() {
		c.endOutput()
		c.print(yellow, c.opts.Mask(text))
	})
}

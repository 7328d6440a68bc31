package console

import (
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/cordon-ci/cordon/internal/report/explain"
)

const (
	// redrawEvery lets each tick of a 10 Hz caller through, and little more.
	redrawEvery = 80 * time.Millisecond
	// silence is how long a CI log may go without a line. Some CI services
	// kill a job that is quiet for ten minutes.
	silence = time.Minute
	// maxRunning keeps the bar inside the smallest usual terminal pane.
	maxRunning = 4
	// The bar is left out where it would be too short to show movement.
	minBar, maxBar = 8, 40
	// margin is room for the terminal's echo of ^C, which must not wrap.
	margin = 3
)

// Progress is how far a run has come.
type Progress struct {
	Done, Total int
	Running     []Running
	Left        time.Duration // 0 if unknown
}

// Running is a test in progress.
type Running struct {
	ID    string
	Since time.Time
}

// Progress updates the bar, or in a CI log breaks a long silence. Call it on
// each change, and about ten times a second.
func (c *Console) Progress(p Progress) {
	p.Running = slices.Clone(p.Running)
	slices.SortStableFunc(p.Running, func(a, b Running) int { return a.Since.Compare(b.Since) })
	c.update(func() {
		if c.finished {
			return
		}
		if c.progress.Total == 0 && c.done == 0 {
			c.done = p.Done // A resumed run starts partway.
		}
		c.progress, c.total = p, p.Total
		if time.Since(c.partialAt) >= partialWait {
			c.endOutput()
		}
		switch {
		case c.opts.Live && time.Since(c.drawnAt) >= redrawEvery:
			c.flush()
		case !c.opts.Live && time.Since(c.printedAt) >= silence:
			c.stillRunning()
		}
	})
}

func (c *Console) stillRunning() {
	p := c.progress
	var names []string
	for _, r := range p.Running[:min(len(p.Running), maxRunning)] {
		names = append(names, fmt.Sprintf("%s (%s)", explain.Name(r.ID), whole(time.Since(r.Since))))
	}
	if more := len(p.Running) - len(names); more > 0 {
		names = append(names, fmt.Sprintf("and %d more", more))
	}
	line := fmt.Sprintf("[%d/%d] still running%s", p.Done, p.Total, left(p))
	if len(names) > 0 {
		line += ": " + strings.Join(names, ", ")
	}
	c.line(span{faint, line})
}

func left(p Progress) string {
	if p.Left <= 0 {
		return ""
	}
	return ", " + whole(max(p.Left, time.Second)) + " left"
}

func whole(d time.Duration) string {
	return d.Truncate(time.Second).String()
}

// eraseBar returns the codes that take the bar off the screen.
func (c *Console) eraseBar() string {
	lines := c.barLines
	c.barLines = 0
	if lines == 0 {
		return ""
	}
	// Line by line: tmux takes an erase of all below the top row for a clear
	// of the screen, and saves each one to its history.
	return "\r\x1b[K" + strings.Repeat("\x1b[A\x1b[K", lines-1)
}

// drawBar returns the bar and the longest-running tests, with no final newline.
func (c *Console) drawBar() string {
	p := c.progress
	if !c.opts.Live || c.finished || p.Total <= 0 {
		return ""
	}
	width := c.width() - margin
	lines := []string{c.gauge(width)}
	for _, r := range p.Running[:min(len(p.Running), maxRunning)] {
		age := fmt.Sprintf("%6s ", whole(time.Since(r.Since)))
		lines = append(lines, c.paint(span{faint, age})+c.paint(span{plain, keepEnd(explain.Name(r.ID), width-len(age))}))
	}
	if more := len(p.Running) - maxRunning; more > 0 {
		lines = append(lines, c.paint(span{faint, fmt.Sprintf("%6s and %d more", "", more)}))
	}
	c.barLines, c.drawnAt = len(lines), time.Now()
	// With wrapping off, a line takes one row however wide its characters are.
	return "\x1b[?7l" + strings.Join(lines, "\n") + "\x1b[?7h"
}

func (c *Console) gauge(width int) string {
	p := c.progress
	done := min(max(p.Done, 0), p.Total)
	color, failures := green, ""
	if c.failures > 0 {
		color, failures = red, fmt.Sprintf(", %d failed", c.failures)
	}
	counts := fmt.Sprintf("%3d%% %d/%d", 100*done/p.Total, done, p.Total)
	// Sized for the longest text, so that the bar keeps its length as that grows.
	longest := len(fmt.Sprintf("[] 100%% %[1]d/%[1]d, %[1]d failed, 59m59s left", p.Total))
	bar := ""
	if size := min(width-longest, maxBar); size >= minBar {
		full := size * done / p.Total
		bar = "[" + c.paint(span{color, strings.Repeat("=", full)}) + strings.Repeat(" ", size-full) + "] "
	}
	return bar + c.paint(span{bold, counts}) + c.paint(span{red, failures}) + left(p)
}

// keepEnd shortens an id to width from the front: ids differ at the end.
func keepEnd(id string, width int) string {
	const mark = "..."
	if utf8.RuneCountInString(id) <= width {
		return id
	}
	runes := []rune(id)
	return mark + string(runes[len(runes)-max(width-len(mark), 0):])
}

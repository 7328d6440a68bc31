package console

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/cordon-ci/cordon/internal/report/explain"
	"github.com/cordon-ci/cordon/internal/result"
)

// How much a summary shows before -vv, so that it can be read by scrolling.
const (
	fullPerCause = 3  // failures of one cause that are told in full
	fullInAll    = 50 // and of all causes
	namedTests   = 5  // tests named under a cause, finding or warning
	listedItems  = 50 // causes, findings or warnings
	listedRaised = 10 // warnings that tests raised, of which an old suite has hundreds
)

// outputLimits are the bytes of output shown with a failure, from -q to -vv.
// The default is about a hundred lines, and holds a 64-frame backtrace.
var outputLimits = [...]int{2 << 10, 12 << 10, 64 << 10, 1 << 20}

func (c *Console) detail() explain.Detail {
	level := min(max(c.opts.Verbosity+1, 0), len(outputLimits)-1)
	return explain.Detail{Output: outputLimits[level], AllFrames: c.opts.Verbosity >= 2}
}

// shown returns how many of n things to show, where limit is usual.
func (c *Console) shown(n, limit int) int {
	if c.opts.Verbosity >= 2 {
		return n
	}
	return min(n, limit)
}

// Summary shows how the run ended. What matters most comes last, where the
// reader of a terminal or a CI log lands.
func (c *Console) Summary(run *result.Run) {
	c.update(func() {
		c.endOutput()
		c.finished = true
		if c.done > 0 && c.opts.Verbosity >= 0 {
			c.blank()
		}
		groups := explain.ByCause(run)
		c.failureSection(groups)
		c.flakySection(explain.Flaky(run))
		c.incidentSection(run.Incidents)
		c.raisedSection(run)
		c.slowestSection(run)
		c.knownSection(explain.ByKnownFailure(run))
		c.ruleSection(run.Rules)
		c.findingSection(explain.ByFinding(run), run.Gone)
		c.causeSection(groups)
		c.warningSection(run)
		if line, attention := explain.Guard(run.Guard); attention {
			c.print(yellow, line)
		} else if line != "" {
			c.print(plain, line)
		}
		c.sanitizeLines(run)
		for _, hint := range run.Hints {
			c.print(cyan, "hint: "+hint)
		}
		for _, p := range run.Problems {
			c.print(boldRed, "ERROR: "+p.Message)
		}
		if run.Dir != "" && c.opts.Verbosity >= 0 {
			c.line(span{faint, "run folder: " + explain.Name(explain.Relative(run.Root, run.Dir))})
		}
		c.banner(tallyStyle(run), "=", explain.Tally(run))
	})
}

func tallyStyle(run *result.Run) style {
	counts := run.Counts()
	switch {
	case run.ExitCode != result.ExitOK:
		return boldRed
	case len(run.Warnings)+len(run.Incidents)+counts[result.Flaky] > 0 || counts[result.Passed] == 0:
		return boldYellow
	}
	return boldGreen
}

func (c *Console) failureSection(groups []explain.Group) {
	if len(groups) > 0 {
		c.banner(boldRed, "=", "FAILURES")
	}
	told := 0
	for _, group := range groups {
		full := c.shown(len(group.Tests), min(fullPerCause, fullInAll-told))
		told += full
		for _, r := range group.Tests[:full] {
			c.failure(r)
		}
		if rest := group.Tests[full:]; len(rest) > 0 {
			c.line(span{boldRed, explain.Count(len(rest), "more failure") + ": "}, span{plain, explain.Shorten(group.Cause, maxReason)})
			c.repros(rest)
		}
	}
}

func (c *Console) failure(r *result.Result) {
	c.banner(statusStyle(r.Status), "_", strings.ToUpper(string(r.Status))+" "+explain.Name(r.ID))
	if r.Log != "" && r.Status.Red() && r.Repeats == nil {
		if first := cmp.Or(c.shownLogs[r.Log], r.ID); first == r.ID {
			c.shownLogs[r.Log] = r.ID
		} else {
			c.print(faint, "Its output and temporary files are shown with "+explain.Name(first)+", which shared its process.")
			r = new(*r)
			r.Log = ""
		}
	}
	c.text(explain.Failure(r, c.detail()))
	c.blank()
	c.flush() // Under -vv all failures together may not fit in memory.
}

// repros names each test by its line to paste.
func (c *Console) repros(tests []*result.Result) {
	for _, r := range tests {
		c.command("  " + explain.Name(cmp.Or(r.Repro, r.ID)))
	}
	c.blank()
}

func (c *Console) flakySection(flaky []*result.Result) {
	if len(flaky) == 0 {
		return
	}
	c.banner(boldYellow, "=", "flaky tests")
	full := c.shown(len(flaky), fullPerCause)
	for _, r := range flaky[:full] {
		c.failure(r)
	}
	if rest := flaky[full:]; len(rest) > 0 {
		c.print(yellow, explain.Count(len(rest), "more flaky test")+":")
		c.repros(rest)
	}
}

func (c *Console) incidentSection(incidents []result.Incident) {
	for _, in := range incidents {
		text := explain.Incident(in, c.detail())
		if in.Warning {
			c.banner(boldYellow, "=", "WARNING: incident with no single test to blame")
			for i := range text {
				if text[i].Role == explain.Fault {
					text[i].Role = explain.Warning
				}
			}
		} else {
			c.banner(boldRed, "=", "INCIDENT: no single test to blame")
		}
		c.text(text)
		c.blank()
	}
}

func (c *Console) slowestSection(run *result.Run) {
	if c.opts.Durations <= 0 {
		return
	}
	var timed []*result.Result
	for i := range run.Tests {
		if run.Tests[i].Status != result.NotRun {
			timed = append(timed, &run.Tests[i])
		}
	}
	slices.SortStableFunc(timed, func(a, b *result.Result) int { return cmp.Compare(b.Duration, a.Duration) })
	timed = timed[:min(len(timed), c.opts.Durations)]
	if len(timed) > 0 {
		c.banner(bold, "=", "slowest "+explain.Count(len(timed), "test"))
	}
	for _, r := range timed {
		c.line(span{plain, fmt.Sprintf("%8.2fs %s", r.Duration, explain.Name(r.ID))})
	}
}

func (c *Console) causeSection(groups []explain.Group) {
	if len(groups) == 0 {
		return
	}
	c.banner(bold, "=", "failures by cause")
	n := c.shown(len(groups), listedItems)
	for _, group := range groups[:n] {
		cause := explain.Shorten(group.Cause, maxReason)
		if r := group.Tests[0]; len(group.Tests) == 1 {
			c.line(span{red, strings.ToUpper(string(r.Status)) + " "}, span{bold, explain.Name(r.ID)}, span{plain, " - " + cause})
			continue
		}
		c.line(span{red, explain.Count(group.Size(), "test") + ": "}, span{plain, cause})
		c.names(group.Tests)
	}
	c.more("", len(groups)-n)
}

func (c *Console) raisedSection(run *result.Run) {
	texts, tests := explain.ByText(run, func(r *result.Result) []string { return r.Raised })
	if len(texts) == 0 || c.opts.Verbosity < 0 {
		return
	}
	c.banner(yellow, "=", "warnings that tests raised")
	n := c.shown(len(texts), listedRaised)
	for _, w := range texts[:n] {
		c.print(yellow, w)
		c.names(tests[w])
	}
	c.more("", len(texts)-n)
}

func (c *Console) warningSection(run *result.Run) {
	texts, tests := explain.ByText(run, func(r *result.Result) []string { return r.Warnings })
	if len(texts)+len(run.Warnings) == 0 {
		return
	}
	c.banner(boldYellow, "!", "WARNINGS")
	n := c.shown(len(texts), listedItems)
	for _, w := range texts[:n] {
		c.print(yellow, "warning: "+w)
		c.names(tests[w])
	}
	c.more("", len(texts)-n)
	for _, w := range run.Warnings {
		c.print(boldYellow, "WARNING: "+w)
	}
}

func (c *Console) names(tests []*result.Result) {
	const indent = "    "
	n := c.shown(len(tests), namedTests)
	for _, r := range tests[:n] {
		c.line(span{plain, indent + explain.Name(r.ID)})
	}
	c.more(indent, len(tests)-n)
}

func (c *Console) more(indent string, n int) {
	if n > 0 {
		c.line(span{faint, fmt.Sprintf("%sand %d more (-vv lists all)", indent, n)})
	}
}

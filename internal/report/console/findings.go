package console

import (
	"fmt"
	"strings"

	"github.com/cordon-ci/cordon/internal/report/explain"
	"github.com/cordon-ci/cordon/internal/result"
)

// Findings shows the findings of saved sanitizer output, the use of each rule,
// and why any of the logs can't clear its program.
func (c *Console) Findings(findings []result.Finding, rules []result.Rule, unchecked ...string) {
	c.update(func() {
		open := result.Open(findings)
		for _, f := range open {
			c.text(explain.Finding(f, c.detail().AllFrames))
			c.blank()
		}
		for _, f := range findings {
			if f.Excused() && c.opts.Verbosity >= 0 {
				c.line(span{faint, explain.Title(f)})
			}
		}
		c.ruleSection(rules)
		for _, why := range unchecked {
			c.line(span{boldRed, "not checked: " + explain.Name(why)})
		}

		color := boldGreen
		if len(open)+len(unchecked) > 0 {
			color = boldRed
		}
		c.banner(color, "=", findingsTally(findings, len(unchecked)))
	})
}

func findingsTally(findings []result.Finding, unchecked int) string {
	var open, known, suppressed int
	for _, f := range findings {
		switch {
		case f.SuppressedBy != "":
			suppressed++
		case f.Tolerated:
			known++
		default:
			open++
		}
	}
	noun := "finding"
	if known > 0 {
		noun = "new finding"
	}
	tally := "no " + noun + "s"
	if open > 0 {
		tally = explain.Count(open, noun)
	}
	if known > 0 {
		tally += fmt.Sprintf(", %d known", known)
	}
	if suppressed > 0 {
		tally += fmt.Sprintf(", %d suppressed", suppressed)
	}
	if unchecked > 0 {
		tally += ", " + explain.Count(unchecked, "log") + " not checked"
	}
	return tally
}

// findingSection lists each bug with the tests that have it. Suppressed ones
// wait for -v, since the rules' hits count them.
func (c *Console) findingSection(all []explain.Bug, gone []result.Finding) {
	var bugs []explain.Bug
	for _, bug := range all {
		if bug.SuppressedBy == "" || c.opts.Verbosity > 0 {
			bugs = append(bugs, bug)
		}
	}
	if len(bugs)+len(gone) == 0 {
		return
	}
	c.banner(bold, "=", "findings")
	n := c.shown(len(bugs), listedItems)
	for _, bug := range bugs[:n] {
		color := red
		if bug.Excused() {
			color = yellow
		}
		c.line(span{color, explain.Title(bug.Finding)}, span{plain, " in " + explain.Count(len(bug.Tests), "test")})
		if bug.Source != "" {
			c.print(bold, "  > "+strings.TrimSpace(bug.Source))
		}
		c.names(bug.Tests)
	}
	c.more("", len(bugs)-n)
	n = c.shown(len(gone), listedItems)
	for _, f := range gone[:n] {
		c.line(span{green, "gone since the baseline: "}, span{plain, explain.Name(f.String())})
	}
	c.more("", len(gone)-n)
}

func (c *Console) ruleSection(rules []result.Rule) {
	if len(rules) == 0 {
		return
	}
	c.banner(bold, "=", "suppression rules")
	// One long id must not push every other rule's use off the screen.
	const widestColumn = 40
	column := 0
	for _, rule := range rules {
		column = max(column, min(len(rule.ID), widestColumn))
	}
	for _, rule := range rules {
		use, attention := explain.RuleUse(rule)
		color := plain
		if attention {
			color = yellow
		}
		c.line(span{plain, fmt.Sprintf("%-*s  ", column, explain.Name(rule.ID))}, span{color, use}, span{faint, "  " + explain.Name(rule.Where)})
	}
}

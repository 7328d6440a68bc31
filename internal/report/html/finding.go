package html

import (
	"path/filepath"
	"strings"

	"github.com/cordon-ci/cordon/internal/report/explain"
	"github.com/cordon-ci/cordon/internal/result"
)

type finding struct {
	Bug    int    `json:"bug"` // its index in the overview
	Title  string `json:"title"`
	Kernel string `json:"kernel,omitempty"`
	Mark   string `json:"mark"` // open, new, known, warning, suppressed or gone
	Rule   string `json:"rule,omitempty"`
	Count  int    `json:"count"`
	Tool   string `json:"tool,omitempty"`
	Ranks  string `json:"ranks,omitempty"`
	quote
	Caller    *caller  `json:"caller,omitempty"`
	Assertion string   `json:"assertion,omitempty"`
	Overrun   *overrun `json:"overrun,omitempty"`
	Report    string   `json:"report,omitempty"`
	Advice    string   `json:"advice,omitempty"`
	Stacks    []stack  `json:"stacks,omitempty"`
	Tests     []int    `json:"tests,omitempty"` // in the overview
}

// quote is a line of source: where it is, and its text if that was at hand.
type quote struct {
	Place  string `json:"place,omitempty"`
	Source string `json:"source,omitempty"`
}

// caller is the user's own line that led to a finding.
type caller struct {
	quote
	Verb string `json:"verb"`
}

type stack struct {
	Side  string      `json:"side"`
	Short [][2]string `json:"short,omitempty"` // a function, and where it is
	All   []string    `json:"all"`
}

// allFindings returns a finding for each bug of the run, and then those that are gone.
func (r *report) allFindings() []finding {
	var all []finding
	for _, bug := range r.bugs {
		f := r.finding(bug.Finding)
		f.Tests = r.indexes(bug.Tests)
		all = append(all, f)
	}
	for _, gone := range r.Gone {
		f := r.finding(gone)
		f.Bug, f.Mark = len(all), "gone"
		all = append(all, f)
	}
	return all
}

// unexcused returns the findings that fail a test, and then those that only warn.
func (r *report) unexcused(findings []result.Finding) []finding {
	var open, warnings []finding
	for _, f := range findings {
		if f.Warns() {
			warnings = append(warnings, r.finding(f))
		} else if !f.Excused() {
			open = append(open, r.finding(f))
		}
	}
	return append(open, warnings...)
}

func (r *report) finding(f result.Finding) finding {
	return finding{
		Bug: r.bugIndex[explain.BugKeyOf(f)], Title: explain.Name(f.String()), Kernel: explain.Name(f.Kernel),
		Mark: markOf(f), Rule: f.SuppressedBy,
		Count: f.Count, Tool: f.Tool, Ranks: result.NameRanks(f.Ranks),
		quote: r.quote(f.File, f.Line, f.Source), Caller: r.caller(f), Assertion: explain.FirstLine(f.Assertion),
		Overrun: overrunOf(f), Report: explain.Report(f), Advice: explain.Advice(f),
		Stacks: append(r.stack("Device", f.Device), r.stack("Host", f.Host)...),
	}
}

func (r *report) quote(file string, line int, source string) quote {
	return quote{r.place(file, line), strings.TrimSpace(explain.Plain(source))}
}

func (r *report) caller(f result.Finding) *caller {
	if f.Caller == nil {
		return nil
	}
	return &caller{r.quote(f.Caller.File, f.Caller.Line, f.Caller.Source), f.CallerVerb()}
}

func markOf(f result.Finding) string {
	switch {
	case f.SuppressedBy != "":
		return "suppressed"
	case f.Warns():
		return "warning"
	case f.Baseline != "":
		return f.Baseline
	}
	return "open"
}

func (r *report) stack(side string, frames []result.Frame) []stack {
	if len(frames) == 0 {
		return nil
	}
	s := stack{Side: side}
	for _, f := range explain.ShortStack(frames) {
		function := explain.Frame(result.Frame{Func: f.Func})
		f.File = explain.Relative(r.Root, f.File)
		_, f.Module = filepath.Split(f.Module)
		s.Short = append(s.Short, [2]string{function, strings.TrimPrefix(explain.Frame(f), function)})
	}
	for _, f := range frames {
		f.File, f.Module = explain.Relative(r.Root, f.File), explain.Relative(r.Root, f.Module)
		s.All = append(s.All, explain.Frame(f))
	}
	return []stack{s}
}

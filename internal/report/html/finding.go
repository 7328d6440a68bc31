package html

import (
	"strings"

	"github.com/cordon-ci/cordon/internal/report/explain"
	"github.com/cordon-ci/cordon/internal/result"
)

type finding struct {
	Title  string  `json:"title"`
	Mark   string  `json:"mark,omitempty"` // new, known or gone
	Rule   string  `json:"rule,omitempty"`
	Open   bool    `json:"open,omitempty"`
	Count  int     `json:"count"`
	File   string  `json:"file,omitempty"`
	Line   int     `json:"line,omitempty"`
	Source string  `json:"source,omitempty"`
	Report string  `json:"report,omitempty"`
	Advice string  `json:"advice,omitempty"`
	Stacks []stack `json:"stacks,omitempty"`
	Tests  []int   `json:"tests,omitempty"`
}

type stack struct {
	Side   string   `json:"side"`
	User   []string `json:"user,omitempty"`
	All    []string `json:"all,omitempty"` // if it has system frames
	System int      `json:"system,omitempty"`
}

func findingsOf(run *result.Run, findings []result.Finding) []finding {
	var all []finding
	for _, f := range findings {
		all = append(all, findingOf(run, f))
	}
	return all
}

func findingOf(run *result.Run, f result.Finding) finding {
	return finding{
		Title: explain.Name(f.String()), Mark: f.Baseline, Rule: f.SuppressedBy, Open: !f.Excused(), Count: f.Count,
		File: explain.Name(explain.Relative(run.Root, f.File)), Line: f.Line,
		Source: strings.TrimSpace(explain.Plain(f.Source)),
		Report: explain.Report(f),
		Advice: explain.Advice(f),
		Stacks: append(stackOf("Device", f.Device), stackOf("Host", f.Host)...),
	}
}

func stackOf(side string, frames []result.Frame) []stack {
	if len(frames) == 0 {
		return nil
	}
	s := stack{Side: side}
	for _, f := range frames {
		text := explain.Frame(f)
		s.All = append(s.All, text)
		if !f.System {
			s.User = append(s.User, text)
		}
	}
	if s.System = len(s.All) - len(s.User); s.System == 0 {
		s.All = nil
	}
	return []stack{s}
}

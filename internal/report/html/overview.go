package html

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/cordon-ci/cordon/internal/report/explain"
	"github.com/cordon-ci/cordon/internal/result"
)

// overview is all that the page shows other than single tests, which it names
// by their index in the run.
type overview struct {
	OK          bool            `json:"ok"`
	Tally       string          `json:"tally"`
	Statuses    []result.Status `json:"statuses"`
	Facts       [][2]string     `json:"facts,omitempty"`
	Problems    []string        `json:"problems,omitempty"`
	Notices     [][2]string     `json:"notices,omitempty"` // level and text
	Warnings    []warning       `json:"warnings,omitempty"`
	Causes      []cause         `json:"causes,omitempty"`
	Incidents   []incident      `json:"incidents,omitempty"`
	Flaky       []int           `json:"flaky,omitempty"` // those that have no cause, as they don't fail the run
	Known       []knownFailure  `json:"known,omitempty"`
	Guard       *coverage       `json:"guard,omitempty"`
	Bugs        []finding       `json:"bugs,omitempty"`
	Rules       []rule          `json:"rules,omitempty"`
	Templates   []template      `json:"templates,omitempty"`
	KernelTally []string        `json:"kernelTally,omitempty"`
	Lanes       []*lane         `json:"lanes,omitempty"`
}

type cause struct {
	Title string `json:"title"`
	Tests []int  `json:"tests"`
	Size  int    `json:"size"`          // of Tests, where a test under several tools is one
	Bug   *int   `json:"bug,omitempty"` // if a finding is the cause
}

// warning is a text that some tests were warned with.
type warning struct {
	Text  string `json:"text"`
	Tests []int  `json:"tests"`
}

type incident struct {
	Title    string    `json:"title"`
	Warning  bool      `json:"warning,omitempty"`
	Suspects []string  `json:"suspects,omitempty"`
	Findings []finding `json:"findings,omitempty"`
	Log      string    `json:"log,omitempty"`
	Repro    string    `json:"repro,omitempty"`
}

// knownFailure is an override's xfail, and the tests that it matched.
type knownFailure struct {
	result.KnownFailure
	Tally     string `json:"tally"`
	Attention bool   `json:"attention,omitempty"`
	Tests     []int  `json:"tests"`
}

// coverage is how much the guard checked, each time as a part and its whole.
type coverage struct {
	Gaps        string `json:"gaps,omitempty"` // what it left unchecked, in words
	Attention   bool   `json:"attention,omitempty"`
	Tests       [2]int `json:"tests"`
	Allocations [2]int `json:"allocations"`
	// Why has the reason for each mark that an unchecked test has.
	Why map[result.Guarded]string `json:"why"`
}

type rule struct {
	result.Rule
	Use       string `json:"use"`
	Attention bool   `json:"attention,omitempty"`
}

func (r *report) overview() overview {
	o := overview{
		OK: r.ExitCode == result.ExitOK, Tally: explain.Tally(r.Run), Statuses: result.Statuses,
		Facts: factsOf(r.Run), Notices: noticesOf(r.Run), Causes: r.causes(), Flaky: r.indexes(explain.Flaky(r.Run)),
		Known: r.knownFailures(), Guard: coverageOf(r.Guard), Bugs: r.allFindings(), Lanes: lanesOf(r.Run),
	}
	if o.Templates = r.templates(); len(o.Templates) > 0 {
		o.KernelTally = explain.KernelTally(r.Run)
	}
	for _, p := range explain.Problems(r.Run) {
		o.Problems = append(o.Problems, explain.Plain(p.Message))
	}
	texts, warned := explain.ByText(r.Run, func(t *result.Result) []string { return t.Warnings })
	for _, text := range texts {
		o.Warnings = append(o.Warnings, warning{explain.Shorten(explain.FirstLine(text), maxHeadline), r.indexes(warned[text])})
	}
	for _, in := range r.Incidents {
		o.Incidents = append(o.Incidents, r.incident(in))
	}
	for _, each := range r.Rules {
		use, attention := explain.RuleUse(each)
		o.Rules = append(o.Rules, rule{each, use, attention})
	}
	return o
}

func (r *report) causes() []cause {
	var causes []cause
	for _, group := range explain.ByCause(r.Run) {
		c := cause{Title: explain.Shorten(group.Cause, maxHeadline), Tests: r.indexes(group.Tests), Size: group.Size()}
		if open := result.Open(group.Tests[0].Findings); len(open) > 0 {
			c.Bug = new(r.bugIndex[explain.BugKeyOf(open[0])])
		}
		causes = append(causes, c)
	}
	return causes
}

func (r *report) incident(in result.Incident) incident {
	shown := incident{
		Title: explain.Readable(in.Message), Warning: in.Warning, Findings: r.unexcused(in.Findings),
		Log: explain.ReadLog(in.Log, maxFailure), Repro: explain.Name(in.Repro),
	}
	for _, id := range in.Suspects {
		shown.Suspects = append(shown.Suspects, explain.Name(id))
	}
	return shown
}

func (r *report) knownFailures() []knownFailure {
	var all []knownFailure
	for _, marked := range explain.ByKnownFailure(r.Run) {
		k := knownFailure{KnownFailure: marked.KnownFailure, Tests: r.indexes(slices.Concat(marked.Failed, marked.XFailed, marked.Passed))}
		k.Tally, k.Attention = marked.Tally()
		all = append(all, k)
	}
	return all
}

func coverageOf(guard *result.GuardCoverage) *coverage {
	if guard == nil {
		return nil
	}
	c := &coverage{
		Tests: [2]int{guard.Tests[result.GuardOn], 0}, Allocations: [2]int{guard.Allocations, guard.Allocations},
		Why: map[result.Guarded]string{},
	}
	line, attention := explain.Guard(guard)
	_, c.Gaps, _ = strings.Cut(line, "; ") // The page draws what comes before.
	c.Attention = attention
	for mark, n := range guard.Tests {
		c.Tests[1] += n
		c.Why[mark] = explain.Unguarded(mark)
	}
	for _, n := range guard.Unguarded {
		c.Allocations[1] += n
	}
	return c
}

func factsOf(run *result.Run) [][2]string {
	var facts [][2]string
	add := func(name, value string) {
		if value != "" {
			facts = append(facts, [2]string{name, explain.Name(value)})
		}
	}
	add("GPUs", explain.GPUs(run.GPUs))
	add("Driver", run.Driver)
	add("Sanitizer", run.Sanitizer)
	add("Tools", strings.Join(run.Tools, ", "))
	add("Commit", fmt.Sprintf("%.12s", run.Commit))
	add("Profile", run.Profile)
	if run.Shard != nil {
		add("Shard", fmt.Sprintf("%d/%d", run.Shard.Index, run.Shard.Count))
	}
	add("Host", run.Host)
	if !run.Started.IsZero() {
		add("Started", run.Started.Format("2006-01-02 15:04 MST"))
	}
	add("Exit code", strconv.Itoa(int(run.ExitCode)))
	add("cordon", run.Cordon)
	return facts
}

func noticesOf(run *result.Run) [][2]string {
	var notices [][2]string
	add := func(level string, texts ...string) {
		for _, text := range texts {
			notices = append(notices, [2]string{level, explain.Plain(text)})
		}
	}
	add("warning", run.Warnings...)
	add("hint", run.Hints...)
	add("note", run.Notes...)
	return notices
}

package html

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/cordon-ci/cordon/internal/report/explain"
	"github.com/cordon-ci/cordon/internal/result"
)

// overview is all that the page shows other than single tests, which it names
// by their index in the run.
type overview struct {
	OK        bool            `json:"ok"`
	Verdict   string          `json:"verdict"`
	Tally     string          `json:"tally"`
	Statuses  []result.Status `json:"statuses"`
	Facts     [][2]string     `json:"facts,omitempty"`
	Notices   [][2]string     `json:"notices,omitempty"` // level and text
	Causes    []cause         `json:"causes,omitempty"`
	Incidents []incident      `json:"incidents,omitempty"`
	Bugs      []finding       `json:"bugs,omitempty"`
	Rules     []rule          `json:"rules,omitempty"`
	Lanes     []*lane         `json:"lanes,omitempty"`
}

type cause struct {
	Cause string `json:"cause"`
	Tests []int  `json:"tests"`
}

type incident struct {
	Message  string    `json:"message"`
	Warning  bool      `json:"warning,omitempty"`
	Suspects string    `json:"suspects,omitempty"`
	Findings []finding `json:"findings,omitempty"`
	Log      string    `json:"log,omitempty"`
	Repro    string    `json:"repro,omitempty"`
}

type rule struct {
	result.Rule
	Use       string `json:"use"`
	Attention bool   `json:"attention,omitempty"`
}

func overviewOf(run *result.Run) overview {
	o := overview{
		OK: run.ExitCode == result.ExitOK, Verdict: explain.Exit(run.ExitCode), Tally: explain.Tally(run),
		Statuses: result.Statuses, Facts: factsOf(run), Notices: noticesOf(run), Lanes: lanesOf(run),
	}
	index := make(map[*result.Result]int, len(run.Tests))
	for i := range run.Tests {
		index[&run.Tests[i]] = i
	}
	indexes := func(tests []*result.Result) []int {
		all := make([]int, len(tests))
		for i, r := range tests {
			all[i] = index[r]
		}
		return all
	}
	for _, group := range explain.ByCause(run) {
		o.Causes = append(o.Causes, cause{explain.Shorten(group.Cause, maxHeadline), indexes(group.Tests)})
	}
	for _, in := range run.Incidents {
		o.Incidents = append(o.Incidents, incident{
			explain.Readable(in.Message), in.Warning, explain.Plain(strings.Join(in.Suspects, "\n")),
			findingsOf(run, result.Open(in.Findings)), explain.ReadLog(in.Log, maxFailure), explain.Name(in.Repro),
		})
	}
	for _, bug := range explain.ByFinding(run) {
		f := findingOf(run, bug.Finding)
		f.Tests = indexes(bug.Tests)
		o.Bugs = append(o.Bugs, f)
	}
	for _, f := range findingsOf(run, run.Gone) {
		f.Mark, f.Open = "gone", false
		o.Bugs = append(o.Bugs, f)
	}
	for _, r := range run.Rules {
		use, attention := explain.RuleUse(r)
		o.Rules = append(o.Rules, rule{r, use, attention})
	}
	return o
}

func factsOf(run *result.Run) [][2]string {
	var facts [][2]string
	add := func(name, value string) {
		if value != "" {
			facts = append(facts, [2]string{name, explain.Name(value)})
		}
	}
	add("GPUs", explain.GPUs(run.GPUs))
	guard, _ := explain.Guard(run.Guard)
	add("Guard", guard)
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
	for _, p := range explain.Problems(run) {
		add("error", p.Message)
	}
	add("warning", run.Warnings...)
	warned := 0
	for i := range run.Tests {
		warned += min(len(run.Tests[i].Warnings), 1)
	}
	if warned > 0 {
		add("warning", fmt.Sprintf(`Warnings in %s: search for "warning:".`, explain.Count(warned, "test")))
	}
	add("hint", run.Hints...)
	add("note", run.Notes...)
	return notices
}

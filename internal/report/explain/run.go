package explain

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/cordon-ci/cordon/internal/result"
)

// Flaky returns the flaky tests that ByCause leaves out, as they don't fail the run.
func Flaky(run *result.Run) (tests []*result.Result) {
	for i := range run.Tests {
		if r := &run.Tests[i]; r.Status == result.Flaky && !run.Fails(r.Status) {
			tests = append(tests, r)
		}
	}
	return tests
}

// Bug is a finding and the tests that have it. Its Count and Ranks cover them all.
type Bug struct {
	result.Finding
	Tests []*result.Result
}

// BugKey is equal for the findings that make one [Bug].
type BugKey struct {
	finding result.FindingKey
	rule    string // A rule may hide a bug in some tests and not in others.
}

// BugKeyOf returns the key of the bug that f belongs to.
func BugKeyOf(f result.Finding) BugKey {
	k := BugKey{f.Key(), f.SuppressedBy}
	k.finding.Signature = cmp.Or(k.finding.Signature, f.String())
	return k
}

// ByFinding groups tests by their findings. Open findings come
// first, then those that most tests have.
func ByFinding(run *result.Run) []Bug {
	var bugs []Bug
	index := map[BugKey]int{}
	for i := range run.Tests {
		r := &run.Tests[i]
		for _, f := range r.Findings {
			k := BugKeyOf(f)
			at, seen := index[k]
			if !seen {
				index[k] = len(bugs)
				bugs = append(bugs, Bug{f, []*result.Result{r}})
				continue
			}
			bug := &bugs[at]
			bug.Count, bug.Ranks = bug.Count+f.Count, result.JoinRanks(bug.Ranks, f.Ranks)
			if bug.Caller != nil && (f.Caller == nil || *f.Caller != *bug.Caller) {
				bug.Caller = nil // it has several
			}
			if bug.Tests[len(bug.Tests)-1] != r {
				bug.Tests = append(bug.Tests, r)
			}
		}
	}
	slices.SortStableFunc(bugs, func(a, b Bug) int {
		switch {
		case a.Excused() == b.Excused():
			return len(b.Tests) - len(a.Tests)
		case a.Excused():
			return 1
		}
		return -1
	})
	return bugs
}

// Problems returns the run's problems. If nothing in the run accounts for its
// exit code, that is one: no report may look green beside a red exit.
func Problems(run *result.Run) []result.Problem {
	accounted := run.ExitCode == result.ExitOK || len(run.Problems) > 0 || redIncidents(run) > 0
	for i := range run.Tests {
		accounted = accounted || run.Fails(run.Tests[i].Status)
	}
	if accounted {
		return run.Problems
	}
	return []result.Problem{{Code: run.ExitCode, Message: Exit(run.ExitCode)}}
}

func redIncidents(run *result.Run) int {
	n := 0
	for _, in := range run.Incidents {
		if !in.Warning {
			n++
		}
	}
	return n
}

// Exit says in a few words what an exit code means.
func Exit(code result.ExitCode) string {
	return cmp.Or(map[result.ExitCode]string{
		result.ExitOK:          "passed",
		result.ExitFailed:      "failed",
		result.ExitInterrupted: "interrupted",
		result.ExitEnvironment: "environment error",
		result.ExitUsage:       "usage error",
		result.ExitNoTests:     "too few tests",
	}[code], "unknown exit code")
}

// Tally sums up a run as pytest's last line does: "1 failed, 113 passed in
// 19.21s". It names the exit code unless that is 0 or the counts imply it.
func Tally(run *result.Run) string {
	var parts []string
	counts, implied := run.Counts(), result.ExitOK
	for _, status := range result.Statuses {
		if counts[status] == 0 {
			continue
		}
		parts = append(parts, fmt.Sprintf("%d %s", counts[status], status))
		if status.Red() {
			implied = result.ExitFailed
		}
	}
	if len(parts) == 0 {
		parts = append(parts, "no tests ran")
	}
	if n := redIncidents(run); n > 0 {
		parts = append(parts, Count(n, "incident"))
	}
	if run.Deselected > 0 {
		parts = append(parts, fmt.Sprintf("%d deselected", run.Deselected))
	}
	s := strings.Join(parts, ", ") + " in " + Duration(run.Duration)
	if run.ExitCode != implied && run.ExitCode != result.ExitOK {
		s = fmt.Sprintf("%s (exit %d): %s", strings.ToUpper(Exit(run.ExitCode)), run.ExitCode, s)
	}
	return s
}

// GPUs names a run's GPUs, alike ones together: "2 x NVIDIA H100 (80 GiB)".
func GPUs(gpus []result.GPU) string {
	var models []string
	counts := map[string]int{}
	for _, gpu := range gpus {
		model := Name(gpu.Name)
		if gpu.Memory > 0 {
			model += fmt.Sprintf(" (%.0f GiB)", float64(gpu.Memory)/(1<<30))
		}
		if counts[model]++; counts[model] == 1 {
			models = append(models, model)
		}
	}
	for i, model := range models {
		if counts[model] > 1 {
			models[i] = fmt.Sprintf("%d x %s", counts[model], model)
		}
	}
	return cmp.Or(strings.Join(models, ", "), "none")
}

// RuleUse says what use a rule was, and whether someone should look at it.
func RuleUse(rule result.Rule) (use string, attention bool) {
	if rule.Expired {
		return "expired on " + Name(rule.Expires), true
	}
	use = Count(rule.Hits, "hit")
	if rule.Hits == 0 {
		use = "unused"
	}
	if rule.Soon {
		use += ", expires soon, on " + Name(rule.Expires)
	}
	return use, rule.Hits == 0 || rule.Soon
}

// ByText returns the texts that any test has, in order, and the tests that have each.
func ByText(run *result.Run, textsOf func(*result.Result) []string) (texts []string, tests map[string][]*result.Result) {
	tests = map[string][]*result.Result{}
	for i := range run.Tests {
		for _, w := range textsOf(&run.Tests[i]) {
			if tests[w] == nil {
				texts = append(texts, w)
			}
			tests[w] = append(tests[w], &run.Tests[i])
		}
	}
	return texts, tests
}

// Tools names the tools of a run, and the version of the sanitizer if one was found.
func Tools(info *result.Info) string {
	s := "tools: " + strings.Join(info.Tools, ", ")
	if info.Sanitizer != "" {
		s += "; sanitizer " + info.Sanitizer
	}
	return s
}

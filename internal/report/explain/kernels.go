package explain

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/cordon-ci/cordon/internal/check/symbol"
	"github.com/cordon-ci/cordon/internal/clip"
	"github.com/cordon-ci/cordon/internal/result"
)

// Template is the kernels of one name: a template's instances, or the variants that were compiled at run time.
type Template struct {
	Name    string
	Kernels []result.Kernel
}

// ByTemplate groups the wanted kernels, which come in the order of their names.
func ByTemplate(kernels []result.Kernel, wanted func(result.Kernel) bool) (groups []Template) {
	for _, k := range kernels {
		if !wanted(k) {
			continue
		}
		if len(groups) == 0 || groups[len(groups)-1].Name != k.Template {
			groups = append(groups, Template{Name: k.Template})
		}
		groups[len(groups)-1].Kernels = append(groups[len(groups)-1].Kernels, k)
	}
	return groups
}

func (t Template) String() string {
	if len(t.Kernels) == 1 {
		return Name(t.Name)
	}
	return fmt.Sprintf("%s (%d)", Name(t.Name), len(t.Kernels))
}

// IsLaunched reports whether the kernel is the project's, and some test launched it.
func IsLaunched(k result.Kernel) bool { return k.Own && len(k.Tests) > 0 }

// IsUnlaunched reports whether the kernel is the project's, and no test launched it.
func IsUnlaunched(k result.Kernel) bool { return k.Own && len(k.Tests) == 0 }

// IsForeign reports whether the kernel is another project's.
func IsForeign(k result.Kernel) bool { return !k.Own }

// KernelTally says in a few lines what a run knows of its kernels, and what --sanitize did.
func KernelTally(run *result.Run) (lines []string) {
	count := func(wanted func(result.Kernel) bool) int {
		return len(slices.DeleteFunc(slices.Clone(run.Kernels), func(k result.Kernel) bool { return !wanted(k) }))
	}
	list := func(what string, wanted func(result.Kernel) bool) {
		if n := count(wanted); n > 0 {
			lines = append(lines, fmt.Sprintf("%s %s: %s", Count(n, "kernel"), what, someTemplates(ByTemplate(run.Kernels, wanted))))
		}
	}
	first := "tests launched " + Count(count(IsLaunched), "kernel") + " of the project's own"
	if n := count(IsForeign); n > 0 {
		first += fmt.Sprintf(", and %d of other libraries", n)
	}
	lines = append(lines, first)
	changed := func(k result.Kernel) bool { return IsLaunched(k) && k.Changed != "" }
	if list("changed", changed); run.Sanitize == "changed" && count(changed) == 0 {
		lines[0] += "; none changed"
	}
	if checks := checksOf(run.Kernels); checks != "" {
		lines = append(lines, checks)
	}
	if failed, all := failedChecks(run.Tests); failed > 0 {
		lines = append(lines, fmt.Sprintf("%d of %s under a tool checked nothing", failed, Count(all, "run")))
	}
	list("not reached", func(k result.Kernel) bool { return len(k.Unreached()) > 0 })
	list("changed and launched by no test", func(k result.Kernel) bool { return IsUnlaunched(k) && k.Changed != "" })
	list("launched by no test", func(k result.Kernel) bool { return IsUnlaunched(k) && k.Changed == "" })
	if reasons, tests := Incomplete(run); len(reasons) > 0 {
		lines = append(lines, fmt.Sprintf("%s may have launched more: %s", Count(len(slices.Concat(slices.Collect(maps.Values(tests))...)), "test"), Plain(strings.Join(reasons, "; "))))
	}
	return lines
}

// Incomplete returns why some tests' records of launches are incomplete, and the tests for each reason.
func Incomplete(run *result.Run) (reasons []string, tests map[string][]*result.Result) {
	return ByText(run, func(r *result.Result) []string {
		if !r.HidesLaunches() {
			return nil
		}
		return []string{r.Launched.Incomplete}
	})
}

// checksOf counts, for each tool, the kernels that it was to check and did.
func checksOf(kernels []result.Kernel) string {
	checked := map[string]int{}
	for _, k := range kernels {
		for _, tool := range k.Wanted.Without(k.Unreached()...) {
			checked[tool]++
		}
	}
	var parts []string
	for _, tool := range slices.Sorted(maps.Keys(checked)) {
		parts = append(parts, fmt.Sprintf("%d by %s", checked[tool], Name(tool)))
	}
	if len(parts) == 0 {
		return ""
	}
	return "kernels checked: " + strings.Join(parts, ", ")
}

// failedChecks counts the runs of --sanitize that are no check, such as those that the budget left out.
func failedChecks(tests []result.Result) (failed, all int) {
	for _, r := range tests {
		for _, c := range r.Checks {
			switch {
			case c.Failure == "":
				all++
			case !r.HasCheck(c.Tool): // or it was made up for when the run was resumed
				failed, all = failed+1, all+1
			}
		}
	}
	return failed, all
}

func someTemplates(groups []Template) string {
	const named, longest = 5, 80
	var names []string
	for _, t := range groups {
		names = append(names, Shorten(t.String(), longest))
	}
	return clip.List(names, named)
}

var differences = map[result.Difference]string{
	result.NoBaseline:    "counts as changed, with no baseline",
	result.NoFingerprint: "counts as changed, since its code could not be read",
	result.NewCode:       "its code has changed",
	result.NewTest:       "a new test launches it",
	result.NotCleared:    "counts as changed, since the baseline's run had a finding in its test or did not reach it",
	result.NewLaunch:     "a test launches it differently",
}

// KernelFacts says what changed about a kernel, what checked it, and what did not and why.
// The run's results are given by id.
func KernelFacts(k result.Kernel, results map[string]*result.Result) (facts []string) {
	if k.Changed != "" {
		facts = append(facts, cmp.Or(differences[k.Changed], "it has changed"))
	}
	if len(k.CheckedBy) > 0 {
		facts = append(facts, "checked by "+Name(strings.Join(k.CheckedBy, ", ")))
	}
	if k.HasFailedTest(results) {
		facts = append(facts, "a test of it failed")
	}
	var reasons []string
	tools := map[string][]string{}
	for _, tool := range k.Unreached() {
		why := whyUnreached(k, tool, results)
		if tools[why] = append(tools[why], tool); len(tools[why]) == 1 {
			reasons = append(reasons, why)
		}
	}
	for _, why := range reasons {
		facts = append(facts, Name("not reached by "+strings.Join(tools[why], ", ")+": "+why))
	}
	return facts
}

func whyUnreached(k result.Kernel, tool string, results map[string]*result.Result) string {
	why := "no test of it passed"
	for _, id := range k.Tests {
		r := cmp.Or(results[id], &result.Result{})
		for _, c := range r.Checks {
			switch {
			case c.Tool != tool:
			case c.Failure != "":
				return c.Failure
			case r.Status.Red():
				why = "its test failed before it"
			default:
				why = "its test did not launch it again"
			}
		}
		if r.Status == result.Passed && len(r.Checks) == 0 && why == "no test of it passed" {
			why = "the run ended first"
		}
	}
	return why
}

// KernelFile names the program or library that holds a kernel.
func KernelFile(k result.Kernel) string {
	return cmp.Or(symbol.BaseName(k.File), "compiled at run time")
}

package console

import (
	"fmt"
	"slices"
	"strings"

	"github.com/cordon-ci/cordon/internal/report/explain"
	"github.com/cordon-ci/cordon/internal/result"
)

// Stage begins another part of the run, whose results are counted anew.
func (c *Console) Stage(title string, total int) {
	c.update(func() {
		c.endOutput()
		if c.done, c.total = 0, total; c.opts.Verbosity >= 0 {
			c.blank()
			c.print(bold, title)
		}
	})
}

func (c *Console) sanitizeLines(run *result.Run) {
	if run.Sanitize != "" && len(run.GPUs) > 0 {
		c.kernelTally(run)
	}
}

func (c *Console) kernelTally(run *result.Run) {
	for _, line := range explain.KernelTally(run) {
		c.print(plain, line)
	}
}

// Kernels lists the kernels of a run by template. With -v it lists each instance, and
// other libraries' kernels.
func (c *Console) Kernels(run *result.Run) {
	c.update(func() {
		results := run.ByID()
		if c.opts.Verbosity > 0 {
			c.kernelSection("kernels of other libraries", explain.ByTemplate(run.Kernels, explain.IsForeign), results)
		}
		c.kernelSection("kernels that tests launched", explain.ByTemplate(run.Kernels, explain.IsLaunched), results)
		c.kernelSection("kernels that no test launched", explain.ByTemplate(run.Kernels, explain.IsUnlaunched), results)
		reasons, tests := explain.Incomplete(run)
		if len(reasons) > 0 {
			c.banner(boldYellow, "=", "tests that may have launched more")
		}
		for _, why := range reasons {
			c.print(yellow, why)
			c.names(tests[why])
		}
		c.banner(bold, "=", "in all")
		c.kernelTally(run)
		if run.Deselected > 0 {
			c.print(faint, "only a run of all the tests tells which kernels none of them launches")
		}
	})
}

func (c *Console) kernelSection(title string, groups []explain.Template, results map[string]*result.Result) {
	if len(groups) > 0 {
		c.banner(bold, "=", title)
	}
	for _, group := range groups {
		if c.opts.Verbosity <= 0 {
			c.kernel(group.String(), group.Kernels, results)
			continue
		}
		for _, k := range group.Kernels {
			c.kernel(explain.Name(k.Name), []result.Kernel{k}, results)
		}
	}
}

// kernel shows what holds for some kernels together.
func (c *Console) kernel(name string, kernels []result.Kernel, results map[string]*result.Result) {
	var files, facts []string
	var tests []*result.Result
	having, listed := map[string]int{}, map[string]bool{}
	for _, k := range kernels {
		files = append(files, explain.KernelFile(k))
		for _, fact := range explain.KernelFacts(k, results) {
			if having[fact]++; having[fact] == 1 {
				facts = append(facts, fact)
			}
		}
		for _, id := range k.Tests {
			if !listed[id] && results[id] != nil {
				listed[id], tests = true, append(tests, results[id])
			}
		}
	}
	slices.Sort(files)
	c.line(span{bold, name}, span{faint, "  " + explain.Name(strings.Join(slices.Compact(files), ", "))})
	for _, fact := range facts {
		if having[fact] < len(kernels) {
			fact = fmt.Sprintf("%d of %d: %s", having[fact], len(kernels), fact)
		}
		c.line(span{cyan, "  " + fact})
	}
	c.names(tests)
}

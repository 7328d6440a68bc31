package html

import (
	"github.com/cordon-ci/cordon/internal/report/explain"
	"github.com/cordon-ci/cordon/internal/result"
)

// template is the project's kernels of one name.
type template struct {
	Name    string   `json:"name"`
	Kernels []kernel `json:"kernels"`
}

type kernel struct {
	Name  string   `json:"name"`
	State string   `json:"state"`
	Facts []string `json:"facts"`
	Tests []int    `json:"tests,omitempty"`
}

// maxKernelName shows enough of a Thrust kernel's name to tell it from the next.
const maxKernelName = 1000

func (r *report) templates() (all []template) {
	results := r.ByID()
	for _, group := range explain.ByTemplate(r.Kernels, func(k result.Kernel) bool { return k.Own }) {
		t := template{Name: explain.Name(group.Name)}
		for _, k := range group.Kernels {
			shown := kernel{Name: explain.Shorten(explain.Name(k.Name), maxKernelName), State: stateOf(k)}
			shown.Facts = append(explain.KernelFacts(k, results), explain.Name(explain.KernelFile(k)))
			for _, id := range k.Tests {
				shown.Tests = append(shown.Tests, r.testIndex[results[id]])
			}
			t.Kernels = append(t.Kernels, shown)
		}
		all = append(all, t)
	}
	return all
}

func stateOf(k result.Kernel) string {
	switch {
	case len(k.Tests) == 0:
		return "unlaunched"
	case len(k.Unreached()) > 0:
		return "unreached"
	case len(k.CheckedBy) > 0:
		return "checked"
	}
	return "launched"
}

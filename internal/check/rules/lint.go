package rules

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/cordon-ci/cordon/internal/check"
	"github.com/cordon-ci/cordon/internal/result"
)

// Lint returns what is wrong with rules that load, each item beginning with file and line.
func (s *Set) Lint() []string {
	var complaints []string
	first := map[string]*Rule{}
	for _, rule := range s.rules {
		faults := rule.faults(s.table)
		if other := first[rule.Digest()]; other != nil {
			faults = append(faults, fmt.Sprintf("is a duplicate of %s at %s; remove one", other.ID, other.Pos))
		} else {
			first[rule.Digest()] = rule
		}
		for _, fault := range faults {
			complaints = append(complaints, fmt.Sprintf("%s: rule %s %s", rule.Pos, rule.ID, fault))
		}
	}
	return complaints
}

func (r *Rule) faults(table check.Table) []string {
	var faults []string
	if r.expired {
		faults = append(faults, "expired on "+r.Expires+" and suppresses nothing; remove or renew it")
	}
	if strings.HasPrefix(r.Reason, todo) {
		faults = append(faults, "has a placeholder for a reason; say why this report is not a bug")
	}
	switch places := r.places(); {
	case len(places) == 0:
		faults = append(faults, "is too broad: it also matches bugs in your own code; add a kernel, file, api, origin or stack")
	case r.Kind.Items == nil && slices.Equal(places, []string{"origin"}):
		faults = append(faults, "is too broad: it hides every kind of bug in a module; add a kind")
	case r.Template.Items == nil && r.namesWrapper():
		faults = append(faults, "is too broad: its kernel is a wrapper, so it hides bugs in every functor; add a template, or draft the rule again")
	}
	switch {
	case r.Action == actionSkip && (r.API.Items != nil || r.Error.Items != nil || r.onlyAt(table, check.OnHost)):
		faults = append(faults, "can't skip a kernel, since what it matches happens on the host; remove its action")
	case r.Action == actionIgnore && r.onlyAt(table, check.KillsKernel):
		faults = append(faults, `ignores a fault that kills the context, which leaves the test broken; use "action: skip-kernel"`)
	}
	return faults
}

// wrappers are kernels that run whatever functor their template is given.
var wrappers = []string{
	"Kokkos::Impl::cuda_parallel_launch_local_memory", "Kokkos::Impl::cuda_parallel_launch_constant_memory", "Kokkos::Impl::cuda_parallel_launch_global_memory",
	"at::native::elementwise_kernel", "at::native::vectorized_elementwise_kernel", "at::native::unrolled_elementwise_kernel",
	"at::native::index_elementwise_kernel", "at::native::reduce_kernel",
	"cub::detail::for_each::static_kernel", "cub::detail::for_each::dynamic_kernel", "cub::detail::transform::transform_kernel",
	"thrust::cuda_cub::core::_kernel_agent", "thrust::cuda_cub::core::detail::_kernel_agent",
	"cutlass::Kernel", "cutlass::Kernel2", "cutlass::device_kernel",
	"RAJA::policy::cuda::impl::forall_cuda_kernel", "amrex::launch_global",
}

// versionScope is the namespace that Thrust and CUB name after their release.
var versionScope = regexp.MustCompile(`\b(?:CUB_|THRUST_|_V_)[\w*]+::`)

// namesWrapper reports whether the rule's kernel is a wrapper's very name. A
// pattern such as "cub::*" is wide on purpose.
func (r *Rule) namesWrapper() bool {
	return slices.ContainsFunc(r.Kernel.Items, func(item string) bool {
		return slices.Contains(wrappers, versionScope.ReplaceAllString(item, ""))
	})
}

// places returns the keys that tie the rule to some code. One that matches
// a finding with made-up names in it ties it to nothing.
func (r *Rule) places() []string {
	const name = "qz7"
	stack := slices.Repeat([]result.Frame{{Func: name, File: name, Module: name}}, max(len(r.Stack.Items), len(r.Backtrace.Items), len(r.DeviceStack.Items)))
	anyone := result.Finding{Kernel: name, File: name, API: name, Origin: name, Device: stack, Host: stack}
	anyone.Runtime = []result.Frame{{Func: name + "<" + name + ">", File: name, Module: name}}
	anyone.Race = slices.Repeat([]result.Access{{Direction: "write", Frame: result.Frame{Func: name, File: name}}}, len(r.Race.Items))
	var places []string
	for _, k := range r.keys(nil) {
		if !k.places || k.value.Items == nil {
			continue
		}
		if match, err := k.compile(k.value.Items); err == nil && !match(&anyone) {
			places = append(places, k.name)
		}
	}
	return places
}

// onlyAt reports whether every kind that the rule allows happens at this site.
func (r *Rule) onlyAt(table check.Table, site check.Site) bool {
	match, err := anyOf(r.Kind.Items)
	elsewhere := func(k check.Kind) bool { return k.Site != site && match(k.Name) }
	return r.Kind.Items != nil && err == nil && !slices.ContainsFunc(table.Kinds(), elsewhere)
}

package memcheck

import (
	"fmt"
	"slices"
	"strings"

	"github.com/cordon-ci/cordon/internal/result"
)

// Lint returns what is wrong with rules that load, each item beginning with file and line.
func (r *Rules) Lint() []string {
	var complaints []string
	first := map[string]*rule{}
	for _, rule := range r.rules {
		faults := rule.faults()
		if other := first[rule.digest()]; other != nil {
			faults = append(faults, fmt.Sprintf("is a duplicate of %s at %s; remove one", other.ID, other.Pos))
		} else {
			first[rule.digest()] = rule
		}
		for _, fault := range faults {
			complaints = append(complaints, fmt.Sprintf("%s: rule %s %s", rule.Pos, rule.ID, fault))
		}
	}
	return complaints
}

func (r *rule) faults() []string {
	var faults []string
	if r.expired {
		faults = append(faults, "expired on "+r.Expires+" and suppresses nothing; remove or renew it")
	}
	if strings.HasPrefix(r.Reason, todo) {
		faults = append(faults, "has a placeholder for a reason; say why this report is not a bug")
	}
	switch places := r.places(); {
	case len(places) == 0:
		faults = append(faults, "is too broad: it holds in anyone's code; add a kernel, file, api, origin or stack")
	case r.Kind.Items == nil && slices.Equal(places, []string{"origin"}):
		faults = append(faults, "is too broad: it hides every kind of bug in a module; add a kind")
	}
	switch {
	case r.Action == actionSkip && (r.API.Items != nil || r.Error.Items != nil || r.onlyWhere(onHost)):
		faults = append(faults, "can't skip a kernel, since what it matches happens on the host; remove its action")
	case r.Action == actionIgnore && r.onlyWhere(killsKernel):
		faults = append(faults, `ignores a fault that kills the context, which leaves the test broken; use "action: skip-kernel"`)
	}
	return faults
}

// places returns the keys that tie the rule to some code. One that matches
// a finding with made-up names in it ties it to nothing.
func (r *rule) places() []string {
	const name = "qz7"
	stack := slices.Repeat([]result.Frame{{Func: name, File: name, Module: name}}, max(len(r.Stack.Items), len(r.Backtrace.Items), len(r.DeviceStack.Items)))
	anyone := result.Finding{Kernel: name, File: name, API: name, Origin: name, Device: stack, Host: stack}
	anyone.Race = slices.Repeat([]result.Access{{Direction: "write", Frame: result.Frame{Func: name, File: name}}}, len(r.Race.Items))
	var places []string
	for _, k := range r.keys() {
		if !k.places || k.value.Items == nil {
			continue
		}
		if match, err := k.compile(k.value.Items); err == nil && !match(&anyone) {
			places = append(places, k.name)
		}
	}
	return places
}

// onlyWhere reports whether every kind that the rule allows happens at this site.
func (r *rule) onlyWhere(where site) bool {
	match, err := anyOf(r.Kind.Items)
	return r.Kind.Items != nil && err == nil && !match(kinds(func(s shape) bool { return s.where != where })...)
}

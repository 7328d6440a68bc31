package gtest

import (
	"cmp"
	"slices"
	"strings"

	"github.com/cordon-ci/cordon/internal/filter"
	"github.com/cordon-ci/cordon/suites/internal/framework"
)

// selectCases applies filters itself, so that one listing serves all the
// entries of a program, and the user's filter narrows each instead of replacing it.
func selectCases(e framework.Entry) (framework.Selection, bool) {
	_, sharded := framework.Lookup(e.Env, "GTEST_TOTAL_SHARDS") // which a listing ignores
	if sharded || slices.Contains(e.Args, "--gtest_list_tests") {
		return framework.Selection{}, false
	}
	const flag = "--gtest_filter"
	own, set := framework.Lookup(e.Args, flag)
	if !set {
		own, _ = framework.Lookup(e.Env, "GTEST_FILTER")
	}
	users, _ := framework.Lookup(e.UserArgs, flag)
	sel := framework.Selection{
		Args:   framework.Without(slices.Concat(e.Args, e.UserArgs), flag),
		Env:    framework.Without(slices.Clone(e.Env), "GTEST_FILTER"),
		Chosen: parseFilter(own),
		Wanted: parseFilter(users),
	}
	if !strings.ContainsAny(own, "*?:-") {
		sel.Only = own
	}
	return sel, true
}

// parseFilter is gtest's own syntax, to which brackets and "::" mean nothing.
func parseFilter(text string) func(name string) bool {
	positive, negative, _ := strings.Cut(text, "-")
	anyMatches := func(globs, name string) bool {
		return slices.ContainsFunc(strings.Split(globs, ":"), func(glob string) bool { return filter.Glob(glob, name) })
	}
	return func(name string) bool { return anyMatches(cmp.Or(positive, "*"), name) && !anyMatches(negative, name) }
}

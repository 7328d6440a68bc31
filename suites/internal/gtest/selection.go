package gtest

import (
	"cmp"
	"regexp"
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
		sel.Only, sel.Name = own, lastingName(e.Name, own)
	}
	return sel, true
}

// printedMemory matches what gtest prints for a parameter that is a pointer, or
// that has no printer. Addresses and padding differ each time that it is listed.
var printedMemory = regexp.MustCompile(`\d+-byte object <|0x[0-9a-f]{6,}`)

// lastingName returns a name for an entry that gtest_discover_tests has named
// after such a parameter, or else "". It is the test's own name, after any
// prefix that the entry has.
func lastingName(entry, test string) string {
	stem := test[:strings.LastIndex(test, "/")+1] // up to the parameter's number or name
	prefix, parameter, found := strings.Cut(entry, stem)
	if stem == "" || !found || strings.HasSuffix(entry, test) || !printedMemory.MatchString(parameter) {
		return ""
	}
	return prefix + test
}

// parseFilter is gtest's own syntax, to which brackets and "::" mean nothing.
func parseFilter(text string) func(name string) bool {
	positive, negative, _ := strings.Cut(text, "-")
	anyMatches := func(globs, name string) bool {
		return slices.ContainsFunc(strings.Split(globs, ":"), func(glob string) bool { return filter.Glob(glob, name) })
	}
	return func(name string) bool { return anyMatches(cmp.Or(positive, "*"), name) && !anyMatches(negative, name) }
}

package suites

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/cordon-ci/cordon/internal/filter"
)

// selection is an entry's choice among its program's cases.
type selection struct {
	args     []string               // for the program, with only as much of the choice as a listing needs
	only     string                 // the case, if it is registered by itself
	chosen   func(name string) bool // by the entry, among those listed
	wanted   func(name string) bool // by the user
	optional bool                   // the entry allows that there is no such case
	narrowed bool                   // the user's choice is in args, so the listing has applied it
}

// among returns the cases that the entry chooses.
func (sel selection) among(l programCases) (cases []Case) {
	if sel.only == "" {
		return slices.DeleteFunc(slices.Clone(l.cases), func(c Case) bool { return !sel.chosen(c.Name) })
	}
	i, exact := l.index[sel.only]
	if !exact {
		i = slices.IndexFunc(l.names, sel.chosen)
	}
	switch {
	case i >= 0:
		c := l.cases[i]
		c.Settled = nil // another entry's arguments may have made the listing
		return []Case{c}
	case (sel.narrowed || sel.optional) && l.err == nil:
		return nil
	}
	return []Case{{Name: sel.only}} // hidden or gone: its record will tell
}

// gtestSelection applies filters itself, so that one listing serves all the
// entries of a program, and the user's filter narrows each instead of replacing it.
func gtestSelection(args, extra, env []string) selection {
	const flag = "--gtest_filter"
	own, set := lookup(args, flag)
	if !set {
		own, _ = lookup(env, "GTEST_FILTER")
	}
	users, _ := lookup(extra, flag)
	sel := selection{args: without(slices.Concat(args, extra), flag), chosen: gtestFilter(own), wanted: gtestFilter(users)}
	if !strings.ContainsAny(own, "*?:-") {
		sel.only = own
	}
	return sel
}

// gtestFilter is gtest's own syntax, to which brackets and "::" mean nothing.
func gtestFilter(text string) func(name string) bool {
	positive, negative, _ := strings.Cut(text, "-")
	matches := func(globs, name string) bool {
		return slices.ContainsFunc(strings.Split(globs, ":"), func(glob string) bool { return filter.Glob(glob, name) })
	}
	return func(name string) bool { return matches(cmp.Or(positive, "*"), name) && !matches(negative, name) }
}

var (
	// catch2OneName matches a spec with no tag, alternative or exclusion.
	catch2OneName = regexp.MustCompile(`^([^-~\\,\[]|\\.)([^\\,\[]|\\.)*$`)
	backslashed   = regexp.MustCompile(`\\(.)`)
)

func catch2Selection(entry string, args, extra []string) selection {
	every := func(string) bool { return true }
	sel := selection{args: slices.Concat(args, extra), chosen: every, wanted: every, narrowed: len(parseCatch2Args(extra).selection) > 0}
	own := parseCatch2Args(args)
	if len(own.selection) != 1 || !catch2OneName.MatchString(own.selection[0]) {
		return sel
	}
	// catch_discover_tests escapes neither "*" nor quotes, but names its entry
	// after the case.
	name := strings.TrimSpace(backslashed.ReplaceAllString(own.selection[0], "$1"))
	if !strings.ContainsAny(name, `*"`) && !strings.HasPrefix(name, "exclude:") || strings.Contains(entry, name) {
		sel.args, sel.only = slices.Concat(extra, own.options), name
		sel.optional = slices.Contains(args, "--allow-running-no-tests")
		sel.chosen = func(listed string) bool { return strings.EqualFold(listed, name) }
	}
	return sel
}

package boost

import (
	"cmp"
	"slices"
	"strings"

	"github.com/cordon-ci/cordon/suites/internal/framework"
)

// selectCases leaves both the entry's filters and the user's to the listing.
func selectCases(e framework.Entry) (framework.Selection, bool) {
	own, users := parseArgs(e.Args, e.Env), parseArgs(e.UserArgs, nil)
	if own.obstacle != "" || users.obstacle != "" {
		return framework.Selection{}, false
	}
	own.options, own.logLevel = slices.Concat(own.options, users.options), cmp.Or(users.logLevel, own.logLevel)
	if own.custom == nil {
		own.custom = users.custom
	} else if users.custom != nil {
		own.custom = slices.Concat(own.custom, users.custom[1:])
	}
	every := func(string) bool { return true }
	return framework.Selection{
		Args: own.words(users.filters), Env: withoutVariables(e.Env), Chosen: every, Wanted: every, Narrowed: users.filters != nil,
	}, true
}

// choice is what a value of --run_test makes of each case, which no listing tells.
// A case that it lacks is not selected, and one for which it is false is disabled.
type choice map[*unit]bool

// choose works out a choice as Boost.Test does. The value holds filters with colons
// between them: each selects, or with "+" adds to the usual cases, or with "!" removes.
func choose(root *unit, value string) choice {
	var added, removed []*unit
	selects := false
	for filter := range strings.SplitSeq(value, ":") {
		switch {
		case filter == "":
		case filter[0] == '!':
			removed = append(removed, root.find(filter[1:])...)
		case filter[0] == '+':
			added = append(added, root.find(filter[1:])...)
		default:
			added, selects = append(added, root.find(filter)...), true
		}
	}
	c := choice{}
	for _, u := range root.cases() {
		if !selects {
			c[u] = u.enabled
		}
	}
	for ; len(added) > 0; added = added[1:] {
		for _, u := range added[0].cases() {
			if !c[u] {
				c[u], added = true, append(added, u.needs()...)
			}
		}
	}
	for _, unwanted := range removed {
		for _, u := range unwanted.cases() {
			delete(c, u)
		}
	}
	return c
}

// lacks returns a unit that u depends on, at any remove, and of which no case runs.
// Boost.Test would then skip u, but run the two if it were asked for u alone.
func (c choice) lacks(u *unit) *unit {
	seen := map[*unit]bool{}
	for queue := u.needs(); len(queue) > 0; queue = queue[1:] {
		if seen[queue[0]] {
			continue
		}
		seen[queue[0]] = true
		running := slices.DeleteFunc(queue[0].cases(), func(u *unit) bool { return !c[u] })
		if len(running) == 0 {
			return queue[0]
		}
		for _, next := range running {
			queue = append(queue, next.needs()...)
		}
	}
	return nil
}

// find returns the units under u that a filter names: "@label", or a path that has
// patterns with commas between them at each level.
func (u *unit) find(filter string) (found []*unit) {
	label, byLabel := strings.CutPrefix(filter, "@")
	level, rest, _ := strings.Cut(strings.Trim(filter, "/"), "/")
	for _, child := range u.children {
		switch {
		case byLabel && slices.Contains(child.labels, label):
			found = append(found, child)
		case byLabel:
			found = append(found, child.find(filter)...)
		case !slices.ContainsFunc(strings.Split(level, ","), child.matches):
		case rest == "":
			found = append(found, child)
		default:
			found = append(found, child.find(rest)...)
		}
	}
	return found
}

// matches applies a pattern to the unit's own name. A "*" is special only at either end.
func (u *unit) matches(pattern string) bool {
	pattern, anyHead := strings.CutPrefix(pattern, "*")
	pattern, anyTail := strings.CutSuffix(pattern, "*")
	switch {
	case anyHead && anyTail:
		return strings.Contains(u.name, pattern)
	case anyHead:
		return strings.HasSuffix(u.name, pattern)
	case anyTail:
		return strings.HasPrefix(u.name, pattern)
	}
	return u.name == pattern
}

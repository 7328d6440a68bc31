package doctest

import (
	"fmt"
	"slices"
	"strings"

	"github.com/cordon-ci/cordon/suites/internal/framework"
)

// selectCases leaves filters to the listing, unless the entry's is just one name.
func selectCases(e framework.Entry) (framework.Selection, bool) {
	own, users := parseArgs(e.Args), parseArgs(e.UserArgs)
	if own.obstacle != "" || users.obstacle != "" {
		return framework.Selection{}, false
	}
	every := func(string) bool { return true }
	sel := framework.Selection{Env: e.Env, Chosen: every, Wanted: every, Narrowed: len(users.filters) > 0}
	if name := oneName(e.Name, own.filters); name != "" {
		own.filters = nil
		sel.Only, sel.Chosen = name, func(listed string) bool { return listed == name }
	}
	sel.Args = slices.Concat(own.words(), users.words())
	return sel, true
}

// oneName returns the case that an entry is named after and selects, as those of
// doctest_discover_tests do, or else "". That module escapes only commas, so a "*"
// in a name that it found is no wildcard.
func oneName(entry string, filters []testFilter) string {
	if len(filters) != 1 || filters[0].option != "test-case" {
		return ""
	}
	if name := strings.ReplaceAll(filters[0].value, `\,`, ","); strings.Contains(entry, name) && len(splitPatterns(filters[0].value)) == 1 {
		return name
	}
	return ""
}

// maxArgument is half of the kernel's limit on one argument.
const maxArgument = 64 << 10

// selecting returns the flags that run the wanted tests. Names alone can't always
// do that: they may repeat, and nothing escapes a wildcard. Tests are then also
// given by their places among those that the names match. That is exact for one
// test, and for several it may let in a namesake that lies between them.
func selecting(wanted []*test, a arguments) (flags []string) {
	var patterns []string
	for _, t := range wanted {
		patterns = append(patterns, patternFor(t.Name))
	}
	if len(strings.Join(patterns, ",")) > maxArgument {
		patterns = []string{"*"}
	}
	flags = []string{"--dt-test-case=" + strings.Join(patterns, ","), fmt.Sprint("--dt-no-skip=", a.noSkip)}
	matched, first, last := 0, 0, 0
	for _, t := range wanted[0].all {
		if t.Skipped && !a.noSkip || !a.matches(patterns, t.Name) {
			continue
		}
		if matched++; slices.Contains(wanted, t) {
			if last = matched; first == 0 {
				first = matched
			}
		}
	}
	if first > 1 || first == 1 && last < matched {
		flags = append(flags, fmt.Sprint("--dt-first=", first), fmt.Sprint("--dt-last=", last))
	}
	return flags
}

var withoutSpecials = strings.NewReplacer(",", "?", `\`, "?", "*", "?").Replace

// patternFor returns a pattern that matches a name, and few others.
func patternFor(name string) string {
	if name == "" || strings.Contains(name, `\x`) { // which may be how the XML spells a byte
		return "*"
	}
	return withoutSpecials(name)
}

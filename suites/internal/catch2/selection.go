package catch2

import (
	"regexp"
	"slices"
	"strings"

	"github.com/cordon-ci/cordon/suites/internal/framework"
)

var (
	// oneName matches a spec with no tag, alternative or exclusion.
	oneName     = regexp.MustCompile(`^([^-~\\,\[]|\\.)([^\\,\[]|\\.)*$`)
	backslashed = regexp.MustCompile(`\\(.)`)
)

// selectCases leaves test specs to Catch2, unless the entry's is just one name.
func selectCases(e framework.Entry) (framework.Selection, bool) {
	if slices.Contains(e.Args, "--libidentify") {
		return framework.Selection{}, false
	}
	every := func(string) bool { return true }
	sel := framework.Selection{
		Args: slices.Concat(e.Args, e.UserArgs), Env: e.Env, Chosen: every, Wanted: every,
		Narrowed: len(parseArgs(e.UserArgs).selection) > 0,
	}
	own := parseArgs(e.Args)
	if len(own.selection) != 1 || !oneName.MatchString(own.selection[0]) {
		return sel, true
	}
	// catch_discover_tests escapes neither "*" nor quotes, but names its entry
	// after the case.
	name := strings.TrimSpace(backslashed.ReplaceAllString(own.selection[0], "$1"))
	if !strings.ContainsAny(name, `*"`) && !strings.HasPrefix(name, "exclude:") || strings.Contains(e.Name, name) {
		sel.Args, sel.Only = slices.Concat(e.UserArgs, own.options), name
		sel.Optional = slices.Contains(e.Args, "--allow-running-no-tests")
		sel.Chosen = func(listed string) bool { return strings.EqualFold(listed, name) }
	}
	return sel, true
}

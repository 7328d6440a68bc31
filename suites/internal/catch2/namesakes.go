package catch2

import (
	"regexp"
	"slices"
	"strings"

	"github.com/cordon-ci/cordon/suites/internal/framework"
)

// address is how a spec finds one test. In version 3, tests may share a name if
// their tags or fixtures differ, and a name alone selects hidden tests too.
type address struct {
	name string // in Catch2
	tags string // the rest of the spec: the tags that it must have, and must lack
}

func addressOf(c framework.Case) address {
	if a, ok := c.Handle.(address); ok {
		return a
	}
	return address{name: c.Name}
}

// hiddenTag is the one that Catch2 gives to every hidden test.
const hiddenTag = "."

// plainTag matches the tags that mean only themselves in a spec.
var plainTag = regexp.MustCompile(`^(\.|[\w!#][\w .+/=-]*)$`)

// tellApart gives each listed case its address, and adds their tags to the names
// of namesakes. Those whose tags are the same too become one case.
func tellApart(listed []framework.Case) (cases []framework.Case) {
	namesakes, names := map[string][]framework.Case{}, framework.Namer{}
	for _, c := range listed {
		sameTags := func(other framework.Case) bool { return slices.Equal(other.Markers, c.Markers) }
		if !slices.ContainsFunc(namesakes[c.Name], sameTags) {
			namesakes[c.Name], names[c.Name] = append(namesakes[c.Name], c), true
			cases = append(cases, c)
		}
	}
	for i := range cases {
		c := &cases[i]
		unwanted := []string{hiddenTag}
		for _, other := range namesakes[c.Name] {
			unwanted = append(unwanted, other.Markers...)
		}
		unwanted = slices.DeleteFunc(unwanted, func(tag string) bool {
			return slices.ContainsFunc(c.Markers, func(own string) bool { return strings.EqualFold(own, tag) })
		})
		// Any test may have a namesake that the listing left out.
		c.Handle = address{name: c.Name, tags: tagSpec("", c.Markers) + tagSpec("~", unwanted)}
		if len(namesakes[c.Name]) > 1 && len(c.Markers) > 0 {
			c.FormerName, c.Name = c.Name, names.Unique(c.Name+" ["+strings.Join(c.Markers, "][")+"]")
		}
	}
	return cases
}

// tagSpec writes the plain ones among the tags, each after the operator.
func tagSpec(operator string, tags []string) (spec string) {
	for _, tag := range tags {
		if plainTag.MatchString(tag) {
			spec += operator + "[" + tag + "]"
		}
	}
	return spec
}

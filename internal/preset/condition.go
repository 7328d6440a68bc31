package preset

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	cmake "github.com/cordon-ci/cordon/internal/filter"
)

// condition says where a preset may be used. A nil one holds everywhere.
type condition struct {
	Type                    string
	Value                   bool
	LHS, RHS, String, Regex string
	List                    []string
	Conditions              []*condition
	Condition               *condition
}

// UnmarshalJSON also takes a plain true or false.
func (c *condition) UnmarshalJSON(data []byte) error {
	if json.Unmarshal(data, &c.Value) == nil {
		c.Type = "const"
		return nil
	}
	type object condition
	return json.Unmarshal(data, (*object)(c))
}

func (c *condition) holds(m *macros) bool {
	if c == nil {
		return true
	}
	negated := strings.HasPrefix(c.Type, "not")
	switch c.Type {
	case "const":
		return c.Value
	case "not":
		return !c.Condition.holds(m)
	case "equals", "notEquals":
		return negated != (m.expand(c.LHS) == m.expand(c.RHS))
	case "inList", "notInList":
		return negated != slices.ContainsFunc(c.List, func(item string) bool { return m.expand(item) == m.expand(c.String) })
	case "matches", "notMatches":
		pattern, err := cmake.CMakeRegexp(m.expand(c.Regex))
		m.err = cmp.Or(m.err, err)
		return err == nil && negated != pattern.MatchString(m.expand(c.String))
	case "anyOf":
		return slices.ContainsFunc(c.Conditions, func(part *condition) bool { return part.holds(m) })
	case "allOf":
		return !slices.ContainsFunc(c.Conditions, func(part *condition) bool { return !part.holds(m) })
	}
	m.err = cmp.Or(m.err, fmt.Errorf("%q is no type of condition", c.Type))
	return false
}

package check

import (
	"context"
	"slices"
)

// Found is a checker that is ready for use.
type Found struct {
	Checker
	Installed
	// Used is set if it watches first attempts. Otherwise it is only at hand for
	// running a test again.
	Used bool
}

// Set is the checkers that a run has.
type Set []Found

// Find readies the checkers that the settings use and, if the machine has them,
// those with a tool for one of the roles.
func (t Table) Find(ctx context.Context, s Settings, roles ...Role) (Set, error) {
	var set Set
	for _, c := range t {
		used := c.UsedBy(s)
		if !used && !slices.ContainsFunc(c.Tools, func(tool Tool) bool { return slices.Contains(roles, tool.Role) }) {
			continue
		}
		switch installed, err := c.Find(ctx, s); {
		case err == nil:
			set = append(set, Found{c, installed, used})
		case c.RequiredBy(s):
			return nil, err
		}
	}
	return set, nil
}

// UsedBy reports whether the checker watches first attempts under these settings.
func (c Checker) UsedBy(s Settings) bool { return len(c.Watching(s.First, s.Tools...)) > 0 }

// RequiredBy reports whether it is an error for the checker to be missing: it
// is used, or the user said where it is.
func (c Checker) RequiredBy(s Settings) bool { return c.UsedBy(s) || s.Paths[c.Name] != "" }

// ToolFor returns the name of the tool that has a role, or "" if the run lacks it.
func (s Set) ToolFor(role Role) string {
	for _, f := range s {
		if tool := (Table{f.Checker}).ToolFor(role); tool != "" {
			return tool
		}
	}
	return ""
}

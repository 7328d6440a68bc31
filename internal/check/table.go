package check

import (
	"errors"
	"io"
	"slices"

	"github.com/cordon-ci/cordon/internal/result"
	"github.com/cordon-ci/cordon/internal/verdict"
)

// Table is a list of checkers.
type Table []Checker

// Tools returns every tool.
func (t Table) Tools() (tools Tools) {
	for _, c := range t {
		tools = append(tools, c.Tools...)
	}
	return tools
}

// Choices returns the names of the tools that a user can choose.
func (t Table) Choices() []string {
	return slices.DeleteFunc(t.Tools(), func(tool Tool) bool { return tool.Joins != nil }).Names()
}

// ToolFor returns the name of the tool that has a role, or "" if none has.
func (t Table) ToolFor(role Role) string {
	for _, tool := range t.Tools() {
		if tool.Role == role {
			return tool.Name
		}
	}
	return ""
}

// Watching returns the tools that watch an attempt: the chosen ones, and those
// that join in under its conditions.
func (t Table) Watching(c result.Conditions, chosen ...string) (tools Tools) {
	for _, checker := range t {
		tools = append(tools, checker.Watching(c, chosen...)...)
	}
	return tools
}

// Watching is [Table.Watching] for one checker.
func (c Checker) Watching(conditions result.Conditions, chosen ...string) (tools Tools) {
	for _, tool := range c.Tools {
		if slices.Contains(chosen, tool.Name) || tool.Joins != nil && tool.Joins(conditions) {
			tools = append(tools, tool)
		}
	}
	return tools
}

func (c Checker) has(tool string) bool {
	return slices.ContainsFunc(c.Tools, func(t Tool) bool { return t.Name == tool })
}

// Changes returns every row that a checker brings to the table of changes.
func (t Table) Changes() (changes []verdict.Change) {
	for _, c := range t {
		changes = append(changes, c.Changes...)
	}
	return changes
}

// Screening returns the changes that put an attempt under the checkers that screen.
func (t Table) Screening() (names result.Set[result.Change]) {
	for _, c := range t.Changes() {
		names.Put(c.Name, c.Provokes == nil)
	}
	return names
}

// Kinds returns every kind of finding.
func (t Table) Kinds() (kinds []Kind) {
	for _, c := range t {
		kinds = append(kinds, c.Kinds...)
	}
	return kinds
}

// CheckArgs refuses arguments for a tool that would keep cordon from seeing a bug.
func (t Table) CheckArgs(tool string, args []string) error {
	for _, c := range t {
		if c.has(tool) && c.CheckArgs != nil {
			return c.CheckArgs(args)
		}
	}
	return nil
}

// Mute returns the environment for a command that only lists tests.
func (t Table) Mute(env []string) []string {
	for _, c := range t {
		if c.Mute != nil {
			env = c.Mute(env)
		}
	}
	return env
}

// ImportRules converts suppressions from the one foreign format that cordon reads.
func (t Table) ImportRules(w io.Writer, theirs io.Reader) (skipped []string, err error) {
	for _, c := range t {
		if c.ImportRules != nil {
			return c.ImportRules(w, theirs)
		}
	}
	return nil, errors.ErrUnsupported
}

// Tools is a list of tools, usually those that watch one process.
type Tools []Tool

// Names returns the tools' names.
func (ts Tools) Names() (names []string) {
	for _, t := range ts {
		names = append(names, t.Name)
	}
	return names
}

// PoolsOff reports whether any of the tools needs memory pools to be off.
func (ts Tools) PoolsOff() bool {
	return slices.ContainsFunc(ts, func(t Tool) bool { return t.PoolsOff })
}

// JobsPerGPU returns how many processes under the tools keep a GPU busy, or 0
// for the usual number.
func (ts Tools) JobsPerGPU() (jobs int) {
	for _, t := range ts {
		jobs = max(jobs, t.JobsPerGPU)
	}
	return jobs
}

package rules

import (
	"errors"
	"slices"
	"strconv"

	"github.com/cordon-ci/cordon/internal/check"
	"github.com/cordon-ci/cordon/internal/check/finding"
	"github.com/cordon-ci/cordon/internal/check/symbol"
	"github.com/cordon-ci/cordon/internal/result"
	"github.com/cordon-ci/cordon/internal/yamlfile"
)

// matcher tests a finding against one key of a rule.
type matcher func(*result.Finding) bool

// key is one of the ways in which a rule can narrow what it suppresses.
type key struct {
	name     string
	value    *yamlfile.Value
	places   bool // it says where a finding is, rather than what
	sequence bool // its items must all match, in order; otherwise they are alternatives
	compile  func(items []string) (matcher, error)
}

// keys lists the rule's matchers, given or not, in the order in which they are written out.
// The table gives the tools and kinds that they may name when they are compiled.
func (r *Rule) keys(table check.Table) []key {
	type found = *result.Finding
	return []key{
		{name: "tool", value: &r.Tool, compile: oneOf("tool", table.Tools().Names(), func(f found) string { return f.Tool })},
		{name: "kind", value: &r.Kind, compile: oneOf("kind", kindNames(table.Kinds()), func(f found) string { return f.Kind })},
		{name: "level", value: &r.Level, compile: oneOf("level", []string{"error", "warning"}, levelOf)},
		{name: "kernel", value: &r.Kernel, places: true, compile: kernels},
		{name: "template", value: &r.Template, places: true, sequence: true, compile: templates},
		{name: "file", value: &r.File, places: true, compile: files},
		{name: "api", value: &r.API, places: true, compile: field(func(f found) string { return f.API })},
		{name: "error", value: &r.Error, compile: field(func(f found) string { return f.Error })},
		{name: "space", value: &r.Space, compile: field(func(f found) string { return f.Space })},
		{name: "size", value: &r.Size, compile: field(sizeOf)},
		{name: "origin", value: &r.Origin, places: true, compile: field(func(f found) string { return f.Origin })},
		{name: "race", value: &r.Race, places: true, sequence: true, compile: frames(true, func(f found) []result.Access { return f.Race })},
		{name: "device-stack", value: &r.DeviceStack, places: true, sequence: true, compile: stack(true, func(f found) []result.Access { return sequence(f.Device) })},
		{name: "stack", value: &r.Stack, places: true, sequence: true, compile: stack(false, func(f found) []result.Access { return sequence(f.Host) })},
		{name: "backtrace", value: &r.Backtrace, places: true, sequence: true, compile: stack(false, func(f found) []result.Access { return sequence(f.Runtime, f.Host) })},
	}
}

// keysWithTests adds the one key that is matched against a test, and not against a finding.
func (r *Rule) keysWithTests(table check.Table) []key {
	return append(r.keys(table), key{name: "tests", value: &r.Tests})
}

func kindNames(kinds []check.Kind) (names []string) {
	for _, k := range kinds {
		names = append(names, k.Name)
	}
	return names
}

func levelOf(f *result.Finding) string {
	if f.Warning {
		return "warning"
	}
	return "error"
}

func sizeOf(f *result.Finding) string {
	if f.Size == 0 {
		return ""
	}
	return strconv.FormatInt(f.Size, 10)
}

// anyOf compiles a list of patterns. None of them matches a name that is unknown.
func anyOf(items []string) (func(names ...string) bool, error) {
	patterns := make([]pattern, len(items))
	for i, item := range items {
		var err error
		if patterns[i], err = parsePattern(item); err != nil {
			return nil, err
		}
	}
	return func(names ...string) bool {
		return names[0] != "" && slices.ContainsFunc(patterns, func(p pattern) bool { return p.match(names...) })
	}, nil
}

func field(get func(*result.Finding) string) func([]string) (matcher, error) {
	return func(items []string) (matcher, error) {
		match, err := anyOf(items)
		return func(f *result.Finding) bool { return match(get(f)) }, err
	}
}

// oneOf is a field with few values, where a pattern that matches none is a typo.
func oneOf(what string, valid []string, get func(*result.Finding) string) func([]string) (matcher, error) {
	return func(items []string) (matcher, error) {
		for _, item := range items {
			if p, err := parsePattern(item); err == nil && !p.match(valid...) {
				return nil, yamlfile.Unknown(what, item, valid)
			}
		}
		return field(get)(items)
	}
}

// kernels matches a kernel by its name, also as it was printed if that was mangled.
func kernels(items []string) (matcher, error) {
	match, err := anyOf(items)
	return func(f *result.Finding) bool {
		return match(f.Kernel, symbol.Bare(f.Kernel)) || slices.ContainsFunc(f.Device, func(frame result.Frame) bool {
			return symbol.HasBuildPrefix(frame.Func) && symbol.Bare(frame.Func) == f.Kernel && match(frame.Func)
		})
	}, err
}

// templates matches all the names in a kernel's template arguments.
func templates(items []string) (matcher, error) {
	return frames(true, func(f *result.Finding) (names []result.Access) {
		for _, name := range finding.TemplateNames(f) {
			names = append(names, result.Access{Frame: result.Frame{Func: name}})
		}
		return names
	})(items)
}

// files matches the file that is blamed, or the header that made the access
// for it. Of a race it must match every side, or it would hide the other's bug.
func files(items []string) (matcher, error) {
	match, err := anyOf(items)
	return func(f *result.Finding) bool {
		if len(f.Race) > 0 {
			return !slices.ContainsFunc(f.Race, func(side result.Access) bool { return !match(pathForms(side.File)...) })
		}
		return match(pathForms(f.File)...) || len(f.Device) > 0 && match(pathForms(f.Device[0].File)...)
	}, err
}

// frames matches a whole sequence of frames.
func frames(onDevice bool, get func(*result.Finding) []result.Access) func([]string) (matcher, error) {
	return func(items []string) (matcher, error) {
		if !slices.ContainsFunc(items, func(item string) bool { return item != Ellipsis }) {
			return nil, errors.New(`"..." alone matches anything; name a frame`)
		}
		steps := make([]step, len(items))
		for i, item := range items {
			var err error
			if steps[i], err = parseStep(item, onDevice); err != nil {
				return nil, err
			}
		}
		return func(f *result.Finding) bool { return matchSteps(steps, get(f)) }, nil
	}
}

// stack matches the innermost frames, whoever called them.
func stack(onDevice bool, get func(*result.Finding) []result.Access) func([]string) (matcher, error) {
	return func(items []string) (matcher, error) {
		return frames(onDevice, get)(append(slices.Clip(items), Ellipsis))
	}
}

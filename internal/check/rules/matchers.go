package rules

import (
	"errors"
	"slices"
	"strconv"

	"github.com/cordon-ci/cordon/internal/check"
	"github.com/cordon-ci/cordon/internal/result"
	"github.com/cordon-ci/cordon/internal/yamlfile"
)

// matcher tests a finding against one key of a rule.
type matcher func(*result.Finding) bool

// key is one of the ways in which a rule can narrow what it suppresses.
type key struct {
	name    string
	value   *yamlfile.Value
	places  bool // it says where a finding is, rather than what
	compile func(items []string) (matcher, error)
}

// keys lists the rule's matchers, given or not, in the order in which they are written out.
// The table gives the tools and kinds that they may name when they are compiled.
func (r *Rule) keys(table check.Table) []key {
	type finding = *result.Finding
	return []key{
		{"tool", &r.Tool, false, oneOf("tool", table.Tools().Names(), func(f finding) string { return f.Tool })},
		{"kind", &r.Kind, false, oneOf("kind", kindNames(table.Kinds()), func(f finding) string { return f.Kind })},
		{"level", &r.Level, false, oneOf("level", []string{"error", "warning"}, levelOf)},
		{"kernel", &r.Kernel, true, field(func(f finding) string { return f.Kernel })},
		{"file", &r.File, true, files},
		{"api", &r.API, true, field(func(f finding) string { return f.API })},
		{"error", &r.Error, false, field(func(f finding) string { return f.Error })},
		{"space", &r.Space, false, field(func(f finding) string { return f.Space })},
		{"size", &r.Size, false, field(sizeOf)},
		{"origin", &r.Origin, true, field(func(f finding) string { return f.Origin })},
		{"race", &r.Race, true, frames(true, func(f finding) []result.Access { return f.Race })},
		{"device-stack", &r.DeviceStack, true, stack(true, func(f finding) []result.Access { return sequence(f.Device) })},
		{"stack", &r.Stack, true, stack(false, func(f finding) []result.Access { return sequence(f.Host) })},
		{"backtrace", &r.Backtrace, true, stack(false, func(f finding) []result.Access { return sequence(f.Runtime, f.Host) })},
	}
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

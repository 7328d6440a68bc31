package schema

import (
	"maps"
	"reflect"
	"slices"
	"testing"

	"github.com/cordon-ci/cordon/internal/check/checkers"
	"github.com/cordon-ci/cordon/internal/check/rules"
)

func suppressionsSchema(t *testing.T) node {
	notes := map[string]node{
		"id":      about("The rule's name in reports, unique across files."),
		"reason":  about("Why this is not a bug.").with(matching(`\S`)),
		"link":    about("Where to read more."),
		"expires": about("The last day on which the rule holds.").with(matching(`^[0-9]{4}-[0-9]{2}-[0-9]{2}$`)),
		"action":  about("Ignore the report, or run its kernel uninstrumented.").with(node{"enum": []string{"ignore", "skip-kernel"}}),
	}
	matchers := map[string]node{
		"tool":         about("The tool that reported it.").with(among(checkers.All.Tools().Names()...)),
		"kind":         about("The kind of finding.").with(among(findingKinds()...)),
		"level":        about("The report's level.").with(among("error", "warning")),
		"kernel":       about("The kernel's qualified name, without template arguments or parameters."),
		"template":     about(`The names in the kernel's template arguments, in order. "..." is any number of names.`),
		"file":         about("The source file's name, or any tail of its path."),
		"api":          about("The CUDA call."),
		"error":        about("The name of the CUDA call's error."),
		"space":        about("The memory space: global, shared, local and so on."),
		"size":         about("The bytes accessed or leaked."),
		"origin":       about("The file name of the library or program that made the CUDA call."),
		"race":         about("Every side of a race, as the report lists them."),
		"device-stack": about(`Device frames, from the access outwards. "..." is any number of frames.`),
		"stack":        about(`Host frames, from the origin outwards. "..." is any number of frames.`),
		"backtrace":    about(`Host frames, from the driver outwards. "..." is any number of frames.`),
		"tests":        about("The tests that the rule is for, as for --filter."),
	}
	maps.Copy(notes, matchers)
	pattern := text.with(node{"minLength": 1})
	return object(node{"suppressions": listOf(ref("rule"))}).with(node{
		"title": "cordon suppressions",
		"definitions": node{
			"text":     text,
			"patterns": anyOf(pattern, node{"type": "array", "items": pattern, "minItems": 1}),
			"rule": described(t, "rule", ruleKeys(), notes).with(node{
				"description": `All of a rule's matchers must hold. Each is a glob, a regular expression after "re:", or a list of these.`,
				"type":        "object", "required": []string{"reason"},
				"anyOf": requiresOneOf(slices.Sorted(maps.Keys(matchers))...),
			}),
		},
	})
}

// among is a matcher with few values: anything else must be a pattern.
func among(values ...string) node {
	return listOf(anyOf(node{"enum": values}, matching(`^re:|[*?]`)))
}

// ruleKeys returns the keys of a rule, each with the shape of its value.
func ruleKeys() node {
	keys := node{}
	for field := range reflect.TypeFor[rules.Rule]().Fields() {
		switch name := field.Tag.Get("yaml"); {
		case name == "":
		case field.Type.Kind() == reflect.String:
			keys[name] = ref("text")
		default:
			keys[name] = ref("patterns")
		}
	}
	return keys
}

func findingKinds() (names []string) {
	for _, kind := range checkers.All.Kinds() {
		names = append(names, kind.Name)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

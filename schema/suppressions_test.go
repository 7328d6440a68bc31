package schema

import (
	"go/ast"
	"go/parser"
	"go/token"
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/cordon-ci/cordon/memcheck"
)

func suppressionsSchema(t *testing.T) node {
	keys, kinds := readMemcheck(t)
	notes := map[string]node{
		"id":      about("The rule's name in reports, unique across files."),
		"reason":  about("Why this is not a bug.").with(matching(`\S`)),
		"link":    about("Where to read more."),
		"expires": about("The last day on which the rule holds.").with(matching(`^[0-9]{4}-[0-9]{2}-[0-9]{2}$`)),
		"action":  about("Ignore the report, or run its kernel uninstrumented.").with(node{"enum": []string{"ignore", "skip-kernel"}}),
	}
	matchers := map[string]node{
		"tool":         about("The tool that reported it.").with(among(memcheck.Tools()...)),
		"kind":         about("The kind of finding.").with(among(kinds...)),
		"level":        about("The report's level.").with(among("error", "warning")),
		"kernel":       about("The kernel's qualified name, without template arguments or parameters."),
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
			"rule": described(t, "rule", keys, notes).with(node{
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

// readMemcheck returns a rule's keys and the kinds of finding. It reads them
// from the source, since memcheck has no other reason to export them.
func readMemcheck(t *testing.T) (keys node, kinds []string) {
	declared := map[string]ast.Expr{}
	for _, name := range []string{"../memcheck/rules.go", "../memcheck/kinds.go"} {
		file, err := parser.ParseFile(token.NewFileSet(), name, nil, 0)
		if err != nil {
			t.Fatal(err)
		}
		for n := range ast.Preorder(file) {
			switch n := n.(type) {
			case *ast.TypeSpec:
				declared[n.Name.Name] = n.Type
			case *ast.ValueSpec:
				if len(n.Values) == 1 {
					declared[n.Names[0].Name] = n.Values[0]
				}
			}
		}
	}
	keys = node{}
	for _, f := range declared["rule"].(*ast.StructType).Fields.List {
		if f.Tag == nil {
			continue
		}
		shape := "patterns"
		if _, builtin := f.Type.(*ast.Ident); builtin {
			shape = "text"
		}
		keys[reflect.StructTag(strings.Trim(f.Tag.Value, "`")).Get("yaml")] = ref(shape)
	}
	for _, shape := range declared["shapes"].(*ast.CompositeLit).Elts {
		kind := shape.(*ast.CompositeLit).Elts[0]
		if constant, ok := kind.(*ast.Ident); ok {
			kind = declared[constant.Name]
		}
		kinds = append(kinds, strings.Trim(kind.(*ast.BasicLit).Value, `"`))
	}
	slices.Sort(kinds)
	return keys, slices.Compact(kinds)
}

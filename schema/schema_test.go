package schema

import (
	"bytes"
	"encoding/json"
	"flag"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

var update = flag.Bool("update", false, "write the schemas from the Go code")

// node is a schema, or a part of one.
type node map[string]any

// The shipped files must say what the Go code reads. cmd/cordon's schema script
// puts them to a real validator.
func TestSchemasFollowTheCode(t *testing.T) {
	for _, file := range []struct {
		name, shipped string
		derive        func(*testing.T) node
	}{
		{"config.schema.json", Config, configSchema},
		{"suppressions.schema.json", Suppressions, suppressionsSchema},
	} {
		t.Run(file.name, func(t *testing.T) {
			var want bytes.Buffer
			e := json.NewEncoder(&want)
			e.SetIndent("", "  ")
			e.SetEscapeHTML(false)
			if err := e.Encode(file.derive(t).with(node{"$schema": "http://json-schema.org/draft-07/schema#"})); err != nil {
				t.Fatal(err)
			}
			if *update {
				if err := os.WriteFile(file.name, want.Bytes(), 0o666); err != nil {
					t.Fatal(err)
				}
			} else if diff := cmp.Diff(file.shipped, want.String()); diff != "" {
				t.Errorf("the schema has drifted; run go test ./schema -update (-shipped +code):\n%s", diff)
			}
		})
	}
}

func (n node) with(more node) node {
	n = maps.Clone(n)
	maps.Copy(n, more)
	return n
}

// ref is wrapped because draft 7 ignores whatever stands beside a $ref.
func ref(name string) node { return node{"allOf": []node{{"$ref": "#/definitions/" + name}}} }

func anyOf(choices ...node) node { return node{"anyOf": choices} }

func matching(pattern string) node { return node{"type": "string", "pattern": pattern} }

func choice(words []string) string { return "(" + strings.Join(words, "|") + ")" }

// listOf allows what yamlfile does: one item without its list, or nothing.
func listOf(item node) node {
	return anyOf(item, node{"type": []string{"array", "null"}, "items": item})
}

func mapOf(value node) node {
	return node{"type": []string{"object", "null"}, "additionalProperties": value}
}

func object(properties node) node {
	return node{"type": []string{"object", "null"}, "properties": properties, "additionalProperties": false}
}

// text is any scalar, since yamlfile reads each as it was written.
var text = node{"type": []string{"string", "number", "boolean"}}

// described adds to the keys that the code has what only a person can say of them.
func described(t *testing.T, name string, keys node, notes map[string]node) node {
	t.Helper()
	if diff := cmp.Diff(slices.Sorted(maps.Keys(notes)), slices.Sorted(maps.Keys(keys))); diff != "" {
		t.Fatalf("the keys of %s have changed; describe them in this test (-described +code):\n%s", name, diff)
	}
	for key, note := range notes {
		keys[key] = keys[key].(node).with(note)
	}
	return object(keys)
}

func about(description string) node { return node{"description": description} }

func requiresOneOf(keys ...string) (choices []node) {
	for _, key := range keys {
		choices = append(choices, node{"required": []string{key}})
	}
	return choices
}

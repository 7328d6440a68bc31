package journal

import (
	"bytes"
	"encoding/json"
	"os"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/cordon-ci/cordon/internal/result"
)

// TestVersion1 opens a folder that cordon really wrote: a run under memcheck,
// killed and resumed. Never write the folder or its report anew.
func TestVersion1(t *testing.T) {
	t.Chdir("testdata")
	run, err := Load("v1")
	must(t, err)
	var text bytes.Buffer
	must(t, run.WriteJSON(&text))
	then, err := os.ReadFile("v1.json")
	must(t, err)
	var got, want any
	must(t, json.Unmarshal(text.Bytes(), &got))
	must(t, json.Unmarshal(then, &want))
	if diff := cmp.Diff(want, without(got, want)); diff != "" {
		t.Errorf("the report differs (-then +now):\n%s", diff)
	}
	for _, r := range run.Tests {
		if _, err := os.Stat(r.Log); err != nil && r.Status != result.Skipped {
			t.Errorf("the log of %s: %v", r.ID, err)
		}
	}
}

// without drops from a JSON value the fields that have been added since old.
func without(value, old any) any {
	switch v := value.(type) {
	case map[string]any:
		fields, _ := old.(map[string]any)
		for name := range v {
			if field, ok := fields[name]; ok {
				v[name] = without(v[name], field)
			} else {
				delete(v, name)
			}
		}
	case []any:
		items, _ := old.([]any)
		for i := range min(len(v), len(items)) {
			v[i] = without(v[i], items[i])
		}
	}
	return value
}

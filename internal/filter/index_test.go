package filter

import (
	"fmt"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func nameAndID(name string) []string {
	return []string{name, "s::" + name, "w" + string([]rune(name)[1:])}
}

func TestSelectAgreesWithMatch(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		names := rapid.SliceOfN(textOf("abé."), 1, 60).Draw(t, "names")
		index, named := NewIndex(names, nameAndID), map[string][]string{}
		for _, test := range names {
			for _, name := range nameAndID(test) {
				named[name] = append(named[name], test)
			}
		}
		for range 3 * scansBeforeIndexing {
			patterns := rapid.SliceOfN(textOf("*ab?é:-ws"), 0, 3).Draw(t, "patterns")
			s := index.Select(patterns, named)
			for _, name := range names {
				if len(s.Doubtful) == 0 && s.Tests[name] != New(patterns...).Match(nameAndID(name)...) {
					t.Fatalf("%q selects %q: %t", patterns, name, s.Tests[name])
				}
			}
		}
	})
}

func TestIdlePatterns(t *testing.T) {
	index := NewIndex([]string{"a.x", "a-b"}, nameAndID)
	got := index.Select([]string{"a.*", "b.*", "-c.*", "a.x:c", "a-?", "c-d", ""}, nil).Idle
	if want := []string{"b.*", "c-d"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAGlobIsNotTriedOnEveryTest(t *testing.T) {
	const globs, each = 500, 10
	var names []string
	for i := range globs * each {
		names = append(names, fmt.Sprintf("tests/test_a.py::test_half%d[%d]", i/each, i%each))
	}
	for _, form := range []string{"tests/test_a.py::test_half%d[*]", "*::test_half%d[*", "s::tests/test_a.py::*f%d[?]"} {
		looks := 0
		index := NewIndex(names, func(name string) []string { looks++; return nameAndID(name) })
		for i := range globs {
			if got := index.Glob(fmt.Sprintf(form, i)); !slices.Equal(got, names[i*each:][:each]) {
				t.Fatalf(form+" matches %q", i, got)
			}
		}
		if most := (scansBeforeIndexing + 3) * len(names); looks > most {
			t.Errorf("%s: %d looks at a test's names, want at most %d", form, looks, most)
		}
	}
}

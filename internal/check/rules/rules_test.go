package rules

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cordon-ci/cordon/internal/check"
	"github.com/cordon-ci/cordon/internal/filter"
	"github.com/cordon-ci/cordon/internal/result"
)

// The tests that hold rules against real reports are in package memcheck.

var table = check.Table{{
	Tools: []check.Tool{{Name: "tool"}},
	Kinds: []check.Kind{{Name: "uninitialized-copy"}, {Name: "race", Site: check.InKernel}},
}}

func tryLoad(t testing.TB, text string) (*Set, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "s.yaml")
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
	return Load(table, []string{path}, time.Date(2027, 3, 1, 0, 0, 0, 0, time.UTC))
}

func load(t testing.TB, text string) *Set {
	t.Helper()
	rules, err := tryLoad(t, text)
	if err != nil {
		t.Fatalf("%v in:\n%s", err, text)
	}
	return rules
}

// file returns a suppressions file of rules given as flow mappings' insides.
func file(rules ...string) string {
	return "suppressions:\n- {reason: why, " + strings.Join(rules, "}\n- {reason: why, ") + "}\n"
}

// FuzzRules checks that a file that loads has no rule that hides a finding of
// which nothing is known, and that its rules can be written out unchanged.
func FuzzRules(f *testing.F) {
	f.Add(file(`kind: "*-copy", origin: libx.so*, stack: ["...", "re:a|b", func=f module=m]`, `race: [access=write, "..."], size: 4`))
	f.Add(file(`id: a, kernel: "k?", action: skip-kernel, expires: 2027-03-01, level: error, device-stack: f, file: a.cu`))
	f.Fuzz(func(t *testing.T, text string) {
		rules, err := tryLoad(t, text)
		if err != nil {
			return
		}
		rules.Lint()
		unknown := []result.Finding{{}}
		rules.Apply(unknown)
		var out strings.Builder
		if err := Write(&out, rules.rules, nil); err != nil {
			t.Fatal(err)
		}
		if slices.ContainsFunc(rules.rules, func(r *Rule) bool { return r.Tests.Items != nil || r.Level.Items != nil && len(r.matchers) == 1 }) {
			return // no draft names tests, and every finding has a level
		}
		if unknown[0].Excused() {
			t.Errorf("rule %s hides anything", unknown[0].SuppressedBy)
		}
		for i, again := range load(t, out.String()).rules {
			if r := rules.rules[i]; again.Digest() != r.Digest() || again.ID != r.ID {
				t.Errorf("rule %s is written as:\n%s", r.ID, out.String())
			}
		}
	})
}

// FuzzSteps holds a stack's pattern against a glob with a letter for each frame.
func FuzzSteps(f *testing.F) {
	f.Add("a*b", "acbd")
	f.Add("*a*a?b", "aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa")
	f.Fuzz(func(t *testing.T, glob, letters string) {
		var items []string
		for _, c := range glob {
			items = append(items, strings.Replace(string(c), "*", Ellipsis, 1))
		}
		var found result.Finding
		for _, c := range letters {
			found.Host = append(found.Host, result.Frame{Func: string(c)})
		}
		match, err := stack(false, func(f *result.Finding) []result.Access { return sequence(f.Host) })(items)
		if want := filter.Glob(glob+"*", letters); err == nil && match(&found) != want {
			t.Errorf("%q matches %q: %t", items, letters, !want)
		}
	})
}

package filter

import (
	"cmp"
	"flag"
	"go/build/constraint"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func init() { _ = flag.Set("rapid.seed", "1") } // The command line may choose another.

func TestMatch(t *testing.T) {
	names := []string{"a.x", "a.slow", "b.x", "t.py::f[1-2:3]"}
	for patterns, want := range map[string]string{
		"":                  "a.x a.slow b.x t.py::f[1-2:3]",
		"a":                 "",
		"?.x":               "a.x b.x",
		"a.*:b.*-a.slow*":   "a.x b.x",
		"-a.*:b.*":          "t.py::f[1-2:3]",
		"a.* b.*":           "a.x a.slow b.x",
		"a.* -*slow":        "a.x",
		"a.slow -*slow":     "a.slow",
		"t.py::*:b.x":       "b.x t.py::f[1-2:3]",
		"*[1-2:?]:a.*-*low": "a.x t.py::f[1-2:3]",
	} {
		f := New(strings.Fields(patterns)...)
		got := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !f.Match(name) })
		if strings.Join(got, " ") != want {
			t.Errorf("%q selects %q, want %q", patterns, got, want)
		}
	}
}

func textOf(alphabet string) *rapid.Generator[string] {
	return rapid.StringOfN(rapid.RuneFrom([]rune(alphabet)), 1, 5, -1)
}

func TestMatchAgreesWithRegexps(t *testing.T) {
	anyOf := func(globs []string, name string) bool {
		re := strings.NewReplacer(".", `\.`, "*", ".*", "?", ".").Replace(strings.Join(globs, "|"))
		return regexp.MustCompile("^(" + re + ")$").MatchString(name)
	}
	globs := rapid.SliceOfN(textOf("*aé.?"), 0, 3)
	rapid.Check(t, func(t *rapid.T) {
		positive, negative := globs.Draw(t, "positive"), globs.Draw(t, "negative")
		pattern := strings.TrimSuffix(strings.Join(positive, ":")+"-"+strings.Join(negative, ":"), "-")
		for _, name := range rapid.SliceOfN(textOf("aé.*"), 20, 20).Draw(t, "names") {
			want := (len(positive) == 0 || anyOf(positive, name)) && !anyOf(negative, name)
			if got := New(pattern).Match(name); got != want {
				t.Fatalf("%q selects %q: %t", pattern, name, got)
			}
		}
	})
}

func TestANameSelectsJustItself(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		names := rapid.SliceOfN(textOf("*-:?[]a"), 2, 20).Draw(t, "names")
		for _, pasted := range names {
			s := NewIndex(names, nameAndID).Select([]string{pasted}, map[string][]string{pasted: {pasted}})
			for _, name := range names {
				if got := s.Tests[name]; got != (name == pasted) {
					t.Fatalf("%q selects %q: %t", pasted, name, got)
				}
			}
		}
	})
}

func TestExpr(t *testing.T) {
	for text, want := range map[string]struct{ keywords, words bool }{
		"":                      {true, true},
		"Graph":                 {true, true},
		"gRA":                   {true, false},
		"not slow":              {false, false},
		"not not slow":          {true, true},
		"not big and big":       {false, false},
		"slow or big and big":   {true, true},
		"(slow or big)and(big)": {false, false},
	} {
		e, err := ParseExpr(text)
		if err != nil {
			t.Fatal(err)
		}
		if k, m := e.Keywords("Graph", "slow"), e.Words("Graph", "slow"); k != want.keywords || m != want.words {
			t.Errorf("%q: as -k %t, as -m %t; want %v", text, k, m, want)
		}
	}
}

func TestExprMistakes(t *testing.T) {
	for text, want := range map[string]string{
		"a b":                            `expected "and" or "or", found "b"`,
		"a and":                          "expected a word, found the end",
		"(a":                             `expected ")", found the end`,
		"()":                             `expected a word, found ")"`,
		strings.Repeat("(", maxTokens+1): "over 10000 words",
	} {
		if _, err := ParseExpr(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.20q: got %v, want %s", text, err, want)
		}
	}
}

func TestNearest(t *testing.T) {
	names := []string{"Sparse.Add", "Graph.ColorBig", "Graph.Color", "Graph.Color"}
	for typed, want := range map[string][]string{
		"graph.colr": {"Graph.Color", "Graph.ColorBig"},
		"*ColorBg*":  {"Graph.ColorBig", "Graph.Color"},
	} {
		if got := Nearest(typed, names, 2); !slices.Equal(got, want) {
			t.Errorf("%q: got %q, want %q", typed, got, want)
		}
	}
}

func TestOnlyASlipIsGuessedAt(t *testing.T) {
	names := []string{"gpus", "guard", "lf", "no-guard", "no-fork", "quiet", "retries", "run", "run-timeout", "timeout"}
	for typed, want := range map[string]string{
		"Timout": "timeout", "time": "timeout", "timeout_seconds": "timeout", "gaurd": "guard", "rnu": "run", "gpu": "gpus",
		"noguard": "no-guard", "retry": "retries", "fork": "no-fork",
		"bogus": "", "suites": "", "jobs": "", "f": "", "": "", "no-summary": "",
	} {
		if got := Meant(typed, names); got != want {
			t.Errorf("%q: got %q, want %q", typed, got, want)
		}
	}
}

func FuzzFilter(f *testing.F) {
	f.Add("a.*:b.*-a.slow*", "a.slow")
	f.Add("t.py::f[1-2:?]", "t.py::f[1-2:3]")
	f.Add("*é?*a*a*a*a*b", "é\naaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa")
	f.Fuzz(func(t *testing.T, pattern, name string) {
		pasted := NewIndex([]string{name, pattern}, strings.Fields).Select([]string{pattern}, map[string][]string{pattern: {pattern}})
		if !New(pattern).Match(name, pattern) || !pasted.Tests[pattern] {
			t.Errorf("%q does not select the test of that name", pattern)
		}
		if pattern != "" && pasted.Tests[name] != (name == pattern) {
			t.Errorf("%q, a test's name, selects %q", pattern, name)
		}
		if name != pattern && name != "-*" && New(pattern, "-*").Match(name) {
			t.Errorf("%q selects %q, which is excluded", pattern, name)
		}
		expr := strings.NewReplacer(`\\`, `\\`, `\*`, ".*", `\?`, ".").Replace(regexp.QuoteMeta(pattern))
		if re, err := regexp.Compile(`(?s)^` + expr + `$`); err == nil && Glob(pattern, name) != re.MatchString(name) {
			t.Errorf("glob %q and %q differ on %q", pattern, re, name)
		}
	})
}

// FuzzExpr holds an expression against Go's build constraints, whose operators bind alike.
func FuzzExpr(f *testing.F) {
	f.Add("a and not (b or c)", uint8(1))
	f.Add("not not a or b and(c)", uint8(4))
	f.Add("a and or )", uint8(0))
	f.Fuzz(func(t *testing.T, text string, truths uint8) {
		line, has := "", func(word string) bool { return truths>>(word[0]%8)&1 == 1 }
		for _, word := range token.FindAllString(text, -1) {
			operator := map[string]string{"and": "&&", "or": "||", "not": "!", "(": "(", ")": ")"}[word]
			line += " " + cmp.Or(operator, strconv.FormatBool(has(word)))
		}
		e, err := ParseExpr(text)
		if line == "" || len(line) > 1000 { // Go takes neither
			return
		}
		// Nor a double negation.
		want, wantErr := constraint.Parse("//go:build" + strings.NewReplacer(" ! ! t", " t", " ! ! f", " f", " ! ! (", " (").Replace(line))
		switch {
		case strings.Contains(line, "! ! !"):
		case (err == nil) != (wantErr == nil):
			t.Errorf("%q: got %v, want %v", text, err, wantErr)
		case err == nil && e(has) != want.Eval(func(tag string) bool { return tag == "true" }):
			t.Errorf("%q, which is%s, gives %t", text, line, e(has))
		}
	})
}

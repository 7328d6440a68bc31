package yamlfile

import (
	"net/netip"
	"os"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"golang.org/x/text/encoding/unicode"
	"gopkg.in/yaml.v3"
)

type sample struct {
	Text  string            `yaml:"text"`
	Count int               `yaml:"count"`
	On    bool              `yaml:"on"`
	Limit *int              `yaml:"limit"`
	Addr  netip.Addr        `yaml:"addr"`
	List  []string          `yaml:"list"`
	Args  Words             `yaml:"args"`
	Env   map[string]string `yaml:"env"`
	Value Value             `yaml:"value"`
	Parts []part            `yaml:"parts"`
}

type part struct {
	Pos  Pos
	A    string `yaml:"a"`
	B    string `yaml:"b"`
	More []part `yaml:"more"`
}

func load(t *testing.T, text string) (s sample, err error) {
	t.Chdir(t.TempDir())
	if err := os.WriteFile("f", []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	err = Load("f", &s)
	return s, err
}

func TestLoad(t *testing.T) {
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String("text: café?\r\n")
	for text, want := range map[string]sample{
		"":                                  {},
		"# nothing\n":                       {},
		"text:\ncount: null\nlist:\nenv:\n": {},
		"---\ntext: a\n---\n":               {Text: "a"},
		"\uFEFFtext: café\r\non: Yes\r\n":   {Text: "café", On: true},
		utf16:                               {Text: "café?"},
		"count: 010\nlimit: 0":              {Count: 10, Limit: new(0)},
		"env: {A: 1.10, B: no, C: }":        {Env: map[string]string{"A": "1.10", "B": "no", "C": ""}},
		"addr: 192.0.2.1":                   {Addr: netip.MustParseAddr("192.0.2.1")},
		"list: a b\nargs: a  b":             {List: []string{"a b"}, Args: Words{"a", "b"}},
		"args: [a b, c]":                    {Args: Words{"a b", "c"}},
		"list: [cusolverDn?gesvd, '']":      {List: []string{"cusolverDn?gesvd", ""}},
		"text: ! grep leak log":             {Text: "! grep leak log"},
		"text: !!str 1":                     {Text: "1"},
		"\nvalue: x":                        {Value: Value{Pos{"f", 2}, []string{"x"}}},
		"parts:\n- &p {a: 1, b: 2}\n- {b: 3, <<: *p}": {Parts: []part{
			{Pos: Pos{"f", 2}, A: "1", B: "2"}, {Pos: Pos{"f", 3}, A: "1", B: "3"},
		}},
	} {
		got, err := load(t, text)
		if diff := cmp.Diff(want, got, cmpopts.EquateEmpty(), cmpopts.EquateComparable(netip.Addr{})); err != nil || diff != "" {
			t.Errorf("%q: %v\n%s", text, err, diff)
		}
	}
}

func TestLoadNamesTheMistake(t *testing.T) {
	for _, c := range []struct{ text, want string }{
		{"\ncont: 1", `f:2: unknown key "cont"; did you mean "count"?`},
		{"jobs: 1", `f:1: unknown key "jobs"; expected one of: text, count,`},
		{"text: a\ntext: b", `f:2: key "text" is also on line 1`},
		{"text: a\n---\ntext: b", "f:2: a second document"},
		{"count: 1.9", `f:1: count: "1.9" is not a whole number`},
		{"count: -1", "from 0 up"},
		{"on: maybe", "neither true nor false"},
		{"addr: here", "f:1: addr: ParseAddr"},
		{"limit:", "f:1: limit: it has no value"},
		{"text: ~", `write "~"`},
		{"text: [a]", "f:1: text: expected a single value"},
		{"list:\n- a\n-\n", "f:3: list: an item is empty"},
		{"list: !slow", "takes !slow for a tag"},
		{"list: *Slow", `a pattern that begins with "*"`},
		{"args: -k 'a b'", "write a list"},
		{"env:\n- A=1", `f:2: env: expected "key: value" lines, not a list; write "A: value" for A=value`},
		{"env:\n- name: unit", `write "unit:" for "- name: unit"`},
		{"env:\n  A:1", "put a plain space after the colon"},
		{"env:\n\tA: 1", "indent with spaces"},
		{"text: a: b", `quote a value that holds ": "`},
		{"text: caf\xe9\n", "save the file as UTF-8"},
		{"text:\u00a0a\ncount: 1", "line 1 has a no-break space"},
		{"```yaml\ntext: a\n```", "remove the ``` lines"},
		{"text: &a A\nenv: {*a : 1}", "f:2: env: a key must be plain text"},
		{"env: {[A]: 1}", "f:1: env: a key must be plain text"},
		{"text: &a " + strings.Repeat("a", 1<<20) + "\nlist: [" + strings.Repeat("*a,", 100) + "]", "with aliases expanded"},
		{"parts: &p [{more: *p}]", "with aliases expanded"},
		{strings.Repeat("#", maxBytes+1), "larger than the limit"},
	} {
		if _, err := load(t, c.text); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%.40q: got %v, want %s", c.text, err, c.want)
		}
	}
}

// FuzzLoad checks that a file reads the same however it is saved, and that a
// mistake is told with the file's name.
func FuzzLoad(f *testing.F) {
	f.Add("text: ! a?\nlist: [a, 'b']\nargs: a b\non: yes\nlimit: 1\nenv: {A: 1}\n")
	f.Add("parts:\n- &p {a: 1, more: {b: 2}}\n- {b: 3, <<: [*p]}\nvalue: |\n  x\n---\n")
	f.Fuzz(func(t *testing.T, text string) {
		want, wantErr := load(t, text)
		if wantErr != nil && !strings.HasPrefix(wantErr.Error(), "f:") {
			t.Errorf("the error names no file: %v", wantErr)
		}
		if !utf8.ValidString(text) || strings.ContainsAny(text, "\r\uFEFF") {
			return
		}
		utf16, _ := unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String(text)
		for _, saved := range []string{"\uFEFF" + text, strings.ReplaceAll(text, "\n", "\r\n"), utf16} {
			got, err := load(t, saved)
			if diff := cmp.Diff(want, got, cmpopts.EquateComparable(netip.Addr{})); (err == nil) != (wantErr == nil) || err == nil && diff != "" {
				t.Errorf("%q: got %v, want %v\n%s", saved, err, wantErr, diff)
			}
		}
	})
}

// FuzzRoundTrip checks that whatever yaml.v3 writes is read back.
func FuzzRoundTrip(f *testing.F) {
	for _, text := range []string{"", "~", "null", "? a", "! a", "a: b #c", "*a", "a\n b\n", "<<"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		want := sample{Text: text, List: []string{text, text}, Env: map[string]string{"A": text}}
		data, err := yaml.Marshal(map[string]any{"text": want.Text, "list": want.List, "env": want.Env})
		var back struct{ List []string }
		if err != nil || yaml.Unmarshal(data, &back) != nil || back.List[0] != text || !utf8.ValidString(text) || strings.ContainsAny(text, "\uFDD0\uFDD1") {
			t.Skip("it is not text that YAML can hold")
		}
		got, err := load(t, string(data))
		if diff := cmp.Diff(want, got, cmpopts.EquateComparable(netip.Addr{})); err != nil || diff != "" {
			t.Errorf("%q: %v\n%s", data, err, diff)
		}
	})
}

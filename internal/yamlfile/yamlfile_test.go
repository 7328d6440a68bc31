package yamlfile

import (
	"net/netip"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"golang.org/x/text/encoding/unicode"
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
		{"parts: &p [{more: *p}]", "with aliases expanded"},
		{strings.Repeat("#", maxBytes+1), "larger than the limit"},
	} {
		if _, err := load(t, c.text); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%.40q: got %v, want %s", c.text, err, c.want)
		}
	}
}

package shell

import (
	"flag"
	"os/exec"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"pgregory.net/rapid"
)

func init() { _ = flag.Set("rapid.seed", "1") } // The command line may choose another.

func TestJoinQuotesOnlyWhatItMust(t *testing.T) {
	for word, want := range map[string]string{
		"a/b.py::c@X=1": "a/b.py::c@X=1",
		"":              "''",
		"test[é 1]":     "'test[é 1]'",
		"it's":          `'it'\''s'`,
		"a\n'":          `$'a\012\047'`,
	} {
		if got := Join("run", word); got != "run "+want {
			t.Errorf("%q: got %s, want run %s", word, got, want)
		}
	}
}

func TestBashReadsBackTheSameWords(t *testing.T) {
	bash, err := exec.LookPath("bash")
	if err != nil {
		t.Skip(err)
	}
	dir := t.TempDir()
	word := rapid.OneOf(
		rapid.StringOf(rapid.RuneFrom([]rune("a7 \t\n'\"\\$`!*?[]{},~#&;|()=%é\x01\x7f"))),
		rapid.StringOf(rapid.Rune().Filter(func(r rune) bool { return r != 0 })),
		rapid.Map(rapid.SliceOf(rapid.ByteMin(1)), func(b []byte) string { return string(b) }),
	)
	rapid.Check(t, func(t *rapid.T) {
		words := rapid.SliceOfN(word, 1, 20).Draw(t, "words")
		line := Join(words...)
		if !utf8.ValidString(line) || strings.ContainsFunc(line, unicode.IsControl) {
			t.Fatalf("%q is not one printable line", line)
		}
		cmd := exec.Command(bash, "-c", `printf '%s\0' `+line)
		cmd.Dir, cmd.Env = dir, []string{"PATH=" + dir}
		if got, err := cmd.Output(); err != nil || string(got) != strings.Join(words, "\x00")+"\x00" {
			t.Fatalf("bash read %s as %q: %v", line, got, err)
		}
	})
}

// FuzzJoin also asks sh, of the lines that need no $'...', which POSIX has only had since 2024.
func FuzzJoin(f *testing.F) {
	for _, word := range []string{"", "it's \"$HOME\" `x` \\", "~ *?[a] {a,b} !! #", "a\n\x1b7", "é\u202e\xff", "A=b"} {
		f.Add(word, "-x")
	}
	f.Fuzz(func(t *testing.T, a, b string) {
		if strings.Contains(a+b, "\x00") || len(a+b) > 10_000 {
			t.Skip("no argument can hold it")
		}
		line, dir := Join(a, b), t.TempDir()
		for _, shell := range []string{"bash", "sh"} {
			if _, err := exec.LookPath(shell); err != nil || shell == "sh" && strings.Contains(line, "$'") {
				continue
			}
			cmd := exec.Command(shell, "-c", `printf '%s\0' `+line)
			cmd.Dir, cmd.Env = dir, []string{"PATH=" + dir}
			if got, err := cmd.Output(); err != nil || string(got) != a+"\x00"+b+"\x00" {
				t.Errorf("%s read %s as %q: %v", shell, line, got, err)
			}
		}
	})
}

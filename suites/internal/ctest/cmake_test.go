package ctest

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/cordon-ci/cordon/internal/filter"
)

// askCMake runs a script, with these arguments before -P, and returns what it printed.
func askCMake(t *testing.T, script string, args ...string) (command []string, printed string, ok bool) {
	t.Helper()
	if _, err := exec.LookPath("cmake"); err != nil {
		t.Skip("not installed: CMake")
	}
	file := filepath.Join(t.TempDir(), "script.cmake")
	if err := os.WriteFile(file, []byte("cmake_minimum_required(VERSION 3.22)\n"+script), 0o600); err != nil {
		t.Fatal(err)
	}
	command = slices.Concat([]string{"cmake"}, args, []string{"-P", file})
	out, err := exec.Command(command[0], command[1:]...).CombinedOutput()
	return command, string(out), err == nil
}

// spell writes any bytes in a few letters, so that a fuzzer soon meets each mix of them.
func spell(text, alphabet string) string {
	spelled := []byte(text)
	for i, c := range spelled {
		if strings.IndexByte(alphabet, c) < 0 {
			spelled[i] = alphabet[int(c)%len(alphabet)]
		}
	}
	return string(spelled)
}

func FuzzCMakeRegexp(f *testing.F) {
	for _, pattern := range []string{`a{1}`, `[\]`, `[^]a-c]+$`, `(a|b).\d`, `[[:a:]]`, `[a-b-d]`, `[--a]`, `[]-a]`} {
		f.Add(pattern)
	}
	const alphabet = "abcd1:-\n\\[]{}()^$.|*+?"
	texts := append(strings.Split(alphabet, ""), "", "ab", "aa", "a\n", "a{1}", "a]", "b\nd", "[a]", alphabet)
	script := ""
	for _, text := range texts {
		// CMake drops the newline that opens a bracket argument.
		script += "if([=[\n" + text + "]=] MATCHES \"${pattern}\")\nmessage(true)\nelse()\nmessage(false)\nendif()\n"
	}
	f.Fuzz(func(t *testing.T, pattern string) {
		pattern = spell(pattern, alphabet)
		_, printed, ok := askCMake(t, "set(pattern [=[\n"+pattern+"]=])\n"+script)
		if !ok {
			t.Skip("CMake refuses it")
		}
		re, err := filter.CMakeRegexp(pattern)
		if err != nil {
			t.Fatalf("%q: %v", pattern, err)
		}
		for i, want := range strings.Fields(printed) {
			if strconv.FormatBool(re.MatchString(texts[i])) != want {
				t.Fatalf("%q matches %q in CMake: %s; not so as %q", pattern, texts[i], want, re)
			}
		}
	})
}

// FuzzCMakeWrapper checks that a wrapper's variable holds the arguments that
// CMake would expand it to.
func FuzzCMakeWrapper(f *testing.F) {
	for _, value := range []string{`a;;b`, `a\;b;[a;b]`, `];a`, `=a:b=`, "a ;b \t", `'a;b '`} {
		f.Add(value)
	}
	f.Fuzz(func(t *testing.T, value string) {
		value = spell(value, "ab;\\[]=:'\" \t")
		command, printed, ok := askCMake(t, "foreach(arg ${args})\nmessage(\"<${arg}>\")\nendforeach()", "-Dargs="+value)
		if !ok {
			t.Skip("CMake refuses it")
		}
		_, vars := cmakeScript(command)
		got := ""
		for _, arg := range cmakeList(vars["args"]) {
			got += "<" + arg + ">\n"
		}
		if got != printed {
			t.Errorf("%q is expanded to %q, and by CMake to %q", value, got, printed)
		}
	})
}

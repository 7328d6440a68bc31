package suites

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/cordon-ci/cordon/internal/clip"
	"github.com/cordon-ci/cordon/isolate"
	"github.com/cordon-ci/cordon/suites/internal/framework"
)

// listAnswered lists a suite whose program is played by answer, which is given
// the suite's scratch folder. If asked, it is Catch2 of the major version.
func listAnswered(t *testing.T, kind, major string, answer func(scratch string, args []string) (output string, err error)) []Case {
	t.Helper()
	s := Suite{Name: "suite", Kind: kind, Paths: []string{"."}, Dir: t.TempDir(), Scratch: t.TempDir()}
	if err := os.WriteFile(filepath.Join(s.Dir, "CTestTestfile.cmake"), nil, 0o600); err != nil {
		t.Fatal(err)
	}
	adapter, err := Open(s)
	if err != nil {
		t.Fatal(err)
	}
	l, err := adapter.List(func(c isolate.Command) (isolate.Exit, string, error) {
		if slices.Contains(c.Args, "--libidentify") {
			return isolate.Exit{}, "framework: Catch2\nversion: " + major, nil
		}
		output, err := answer(s.Scratch, c.Args)
		return isolate.Exit{}, output, err
	})
	if err != nil {
		t.Fatal(err)
	}
	return l.Cases
}

// listFrom lists a suite whose program writes this listing, padded to size.
func listFrom(t *testing.T, kind, listing string, size int64) []Case {
	t.Helper()
	file := map[string]string{"gtest": "list.json", "catch2": "list.xml"}[kind]
	return listAnswered(t, kind, "3", func(scratch string, args []string) (string, error) {
		path := filepath.Join(scratch, file)
		if i := slices.IndexFunc(args, func(arg string) bool { return filepath.Base(arg) == "ctest.json" }); i >= 0 {
			path = args[i]
		}
		return "", errors.Join(os.WriteFile(path, []byte(listing), 0o600), os.Truncate(path, max(size, int64(len(listing)))))
	})
}

func TestAListingOverTheLimitIsAnError(t *testing.T) {
	for _, kind := range []string{"gtest", "catch2", "ctest"} {
		cases := listFrom(t, kind, "", framework.MaxListing+1)
		if len(cases) != 1 || !cases[0].Unlisted() || !strings.Contains(cases[0].Settled.Message, "listing is larger than the limit of 512 MiB") {
			t.Errorf("%s: got %+v", kind, cases)
		}
	}
}

func TestAPrintedListingThatWasCutIsAnError(t *testing.T) {
	cut := func(string, []string) (string, error) {
		return clip.String("All available test cases:\nA.\n"+strings.Repeat("  b\n", 100)+"100 test cases\n", 100), nil
	}
	for _, kind := range []string{"gtest", "catch2"} {
		cases := listAnswered(t, kind, "2", cut)
		if len(cases) != 1 || !cases[0].Unlisted() || !strings.Contains(cases[0].Settled.Message, "longer than the limit") {
			t.Errorf("%s: got %+v", kind, cases)
		}
	}
}

// FuzzListing checks that any listing gives cases that can each be run or are
// settled, under names of their own.
func FuzzListing(f *testing.F) {
	f.Add(`{"testsuites": [{"name": "A", "testsuite": [{"name": "b", "file": "a.cc", "line": 1}, {"name": "b"}, {"name": "DISABLED_c"}]}]}`)
	f.Add(`<MatchingTests><TestCase><Name>a</Name><Tags>[b]</Tags><SourceInfo><Line>1</Line></SourceInfo></TestCase></MatchingTests>`)
	f.Add(`{"backtraceGraph": {"files": ["a"], "nodes": [{"file": -1, "line": 1}]}, "tests": [{"name": "a", "backtrace": 0}]}`)
	f.Add(`{"backtraceGraph": {"files": ["a"], "nodes": [{"file": 0, "line": 1, "parent": 0}]}, "tests": [
		{"name": "a", "command": ["true"], "backtrace": 0, "properties": [{"name": "FIXTURES_SETUP", "value": ["f"]}]},
		{"name": "a", "command": ["cmake", "-Dcommand_to_run=true;x", "-P", "run_gpu_test.cmake"], "properties": [
			{"name": "FIXTURES_REQUIRED", "value": ["f"]}, {"name": "ENVIRONMENT_MODIFICATION", "value": ["A=set:1"]},
			{"name": "RESOURCE_GROUPS", "value": [{"requirements": [{".type": "gpus", "slots": 15}]}]}]},
		{"name": "a#2", "properties": [{"name": "DEPENDS", "value": ["a"]}, {"name": "FAIL_REGULAR_EXPRESSION", "value": ["a+"]}]}]}`)
	f.Fuzz(func(t *testing.T, listing string) {
		if strings.Contains(listing, "/") && strings.Contains(strings.ToLower(listing), "command") {
			t.Skip("it could name a program of this machine")
		}
		for _, kind := range []string{"gtest", "catch2", "ctest"} {
			cases := listFrom(t, kind, listing, 0)
			names := framework.Names(cases)
			if len(framework.Distinct(slices.Clone(cases))) != len(cases) {
				t.Errorf("%s: a name repeats in %q", kind, names)
			}
			for _, c := range cases {
				if c.Settled == nil && c.Program == nil {
					t.Errorf("%s: %q can't be run", kind, c.Name)
				}
				if c.Needs == nil {
					continue
				}
				for _, awaited := range slices.Concat(c.Needs.After, c.Needs.Requires) {
					if awaited == c.Name || !slices.Contains(names, awaited) {
						t.Errorf("%q would wait for %q for ever", c.Name, awaited)
					}
				}
			}
		}
	})
}

// FuzzPrintedListing checks that a banner loses no test, in the listings that
// share a program's output.
func FuzzPrintedListing(f *testing.F) {
	f.Add("Starting up.\n  device0")
	f.Add("All available test cases:")
	f.Fuzz(func(t *testing.T, banner string) {
		lost := func(cases []Case, name string) bool {
			return !slices.ContainsFunc(cases, func(c Case) bool { return c.Name == name || c.Unlisted() })
		}
		if strings.Contains(banner, "This program contains tests") {
			t.Skip("that is gtest's help")
		}
		cases := listAnswered(t, "gtest", "", func(string, []string) (string, error) { return banner + "\nA.\n  b\n" + banner, nil })
		if lost(cases, "A.b") {
			t.Errorf("gtest lists %q", framework.Names(cases))
		}
		cases = listAnswered(t, "catch2", "2", func(_ string, args []string) (string, error) {
			if slices.Contains(args, "--list-tests") {
				return banner + "\nAll available test cases:\n  a b\n      [c]\n1 test case\n\n" + banner, nil
			}
			return banner + "\na b\t@a.cpp:1\n" + banner, nil
		})
		if lost(cases, "a b") {
			t.Errorf("Catch2 lists %q", framework.Names(cases))
		}
	})
}

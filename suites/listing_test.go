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
)

// listFrom lists a suite whose program writes this listing, padded to size.
func listFrom(t *testing.T, kind, listing string, size int64) []Case {
	t.Helper()
	s := Suite{Name: "suite", Paths: []string{"program"}, Dir: t.TempDir(), Scratch: t.TempDir()}
	adapter, file := map[string]Adapter{
		GTest: &gtest{Suite: s}, Catch2: &catch2{Suite: s, major: 3}, CTest: &ctest{Suite: s, folder: s.Dir},
	}[kind], map[string]string{GTest: "list.json", Catch2: "list.xml", CTest: "ctest.json"}[kind]
	l, err := adapter.List(func(isolate.Command) (isolate.Exit, string, error) {
		path := filepath.Join(s.Scratch, file)
		return isolate.Exit{}, "", errors.Join(os.WriteFile(path, []byte(listing), 0o600), os.Truncate(path, max(size, int64(len(listing)))))
	})
	if err != nil {
		t.Fatal(err)
	}
	return l.Cases
}

func TestAListingOverTheLimitIsAnError(t *testing.T) {
	for _, kind := range []string{GTest, Catch2, CTest} {
		cases := listFrom(t, kind, "", maxListing+1)
		if len(cases) != 1 || !cases[0].Unlisted() || !strings.Contains(cases[0].Settled.Message, "listing is larger than the limit of 512 MiB") {
			t.Errorf("%s: got %+v", kind, cases)
		}
	}
}

func TestAPrintedListingThatWasCutIsAnError(t *testing.T) {
	cut := func(isolate.Command) (isolate.Exit, string, error) {
		return isolate.Exit{}, clip.String("All available test cases:\nA.\n"+strings.Repeat("  b\n", 100)+"100 test cases\n", 100), nil
	}
	s := Suite{Scratch: t.TempDir()}
	for _, adapter := range []Adapter{&gtest{Suite: s}, &catch2{Suite: s, major: 2}} {
		l, err := adapter.List(cut)
		if err != nil || len(l.Cases) != 1 || !l.Cases[0].Unlisted() || !strings.Contains(l.Cases[0].Settled.Message, "longer than the limit") {
			t.Errorf("%T: got %+v, %v", adapter, l, err)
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
		for _, kind := range []string{GTest, Catch2, CTest} {
			cases := listFrom(t, kind, listing, 0)
			names := namesOf(cases)
			if len(distinct(slices.Clone(cases))) != len(cases) {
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
		cases, err := gtestTextList(banner + "\nA.\n  b\n" + banner)
		if err == nil && !slices.Contains(namesOf(cases), "A.b") {
			t.Errorf("gtest lists %q", namesOf(cases))
		}
		cases, err = listCatch2V2(func(flags ...string) (ProcessResult, error) {
			if flags[0] == "--list-tests" {
				return ProcessResult{Output: banner + "\nAll available test cases:\n  a b\n      [c]\n1 test case\n\n" + banner}, nil
			}
			return ProcessResult{Output: banner + "\na b\t@a.cpp:1\n" + banner}, nil
		})
		if err == nil && !slices.Contains(namesOf(cases), "a b") {
			t.Errorf("Catch2 lists %q", namesOf(cases))
		}
	})
}

package suites

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/cordon-ci/cordon/internal/result"
	"github.com/cordon-ci/cordon/isolate"
)

// cmakeBuild builds a project under testdata, and returns its build folder.
func cmakeBuild(t *testing.T, project string, flags ...string) string {
	t.Helper()
	if _, err := exec.LookPath("cmake"); err != nil {
		t.Skip("not installed: CMake")
	}
	build := t.TempDir()
	configure := append([]string{"-S", filepath.Join("testdata", project), "-B", build, "-DCMAKE_CXX_FLAGS=-O0"}, flags...)
	for _, args := range [][]string{configure, {"--build", build, "-j2"}} {
		out, err := exec.Command("cmake", args...).CombinedOutput()
		if _, missing, ok := strings.Cut(string(out), "not installed: "); ok {
			missing, _, _ = strings.Cut(missing, "\n")
			t.Skipf("%s is not installed; CMAKE_PREFIX_PATH can point at it", missing)
		}
		if err != nil {
			t.Fatalf("cmake %q: %v\n%s", args, err, out)
		}
	}
	return build
}

// execDirectly is an Exec with no keeper.
func execDirectly(c isolate.Command) (isolate.Exit, string, error) {
	cmd := exec.Command(c.Args[0], c.Args[1:]...)
	cmd.Env, cmd.Dir = c.Env, c.Dir
	out, err := cmd.CombinedOutput()
	var exit *exec.ExitError
	if !errors.As(err, &exit) {
		return isolate.Exit{}, string(out), err
	}
	if status := exit.Sys().(syscall.WaitStatus); status.Signaled() {
		return isolate.Exit{Signal: status.Signal()}, string(out), nil
	}
	return isolate.Exit{Code: exit.ExitCode()}, string(out), nil
}

// listed is a suite's cases by name.
type listed map[string]Case

func listTarget(t *testing.T, path string, s Suite) listed {
	t.Helper()
	return listWith(t, execDirectly, path, s)
}

func listWith(t *testing.T, run Exec, path string, s Suite) listed {
	t.Helper()
	var err error
	if s.Kind == "" {
		if s.Kind, err = Detect(path); err != nil {
			t.Fatal(err)
		}
	}
	s.Name, s.Paths, s.Dir, s.Scratch = "suite", []string{path}, t.TempDir(), t.TempDir()
	s.Env = append(Inherit(os.Environ()), s.Env...)
	adapter, err := Open(s)
	if err != nil {
		t.Fatal(err)
	}
	listing, err := adapter.List(run)
	if err != nil {
		t.Fatal(err)
	}
	cases := listed{}
	for _, c := range listing.Cases {
		if _, twice := cases[c.Name]; twice {
			t.Errorf("%q is listed twice", c.Name)
		}
		cases[c.Name] = c
	}
	return cases
}

// launch runs the named cases in one process.
func (cases listed) launch(t *testing.T, gpus []int, names ...string) (outcomes []Outcome, output string) {
	t.Helper()
	l := Launch{Env: Inherit(os.Environ()), Scratch: t.TempDir(), GPUs: gpus}
	for _, name := range names {
		c, ok := cases[name]
		if !ok {
			t.Fatalf("%q is not listed", name)
		}
		if c.Settled != nil {
			return []Outcome{*c.Settled}, ""
		}
		l.Cases = append(l.Cases, c)
	}
	program := l.Cases[0].Program
	command, err := program.Command(l)
	if err != nil {
		return []Outcome{outcome(result.Error, "%v", err)}, ""
	}
	exit, output, err := execDirectly(command)
	if err != nil {
		t.Fatal(err)
	}
	return program.Judge(l, Remains{Exit: exit, Output: output}), output
}

// statuses runs each case alone.
func (cases listed) statuses(t *testing.T) map[string]result.Status {
	t.Helper()
	statuses := map[string]result.Status{}
	for name := range cases {
		outcomes, _ := cases.launch(t, nil, name)
		statuses[name] = outcomes[0].Status
	}
	return statuses
}

func wantEqual[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func TestCatch2(t *testing.T) {
	for _, major := range []string{"2", "3"} {
		t.Run("v"+major, func(t *testing.T) {
			t.Parallel()
			testCatch2(t, major, filepath.Join(cmakeBuild(t, "catch2", "-DCATCH2_MAJOR="+major), "cases"))
		})
	}
}

func testCatch2(t *testing.T, major, program string) {
	const long = "a name that is long enough for a listing to wrap it at eighty columns, and then goes on for a good while"
	type statuses = map[string]result.Status
	all := listTarget(t, program, Suite{})

	t.Run("each case runs by itself", func(t *testing.T) {
		want := statuses{
			"Twin": result.Failed, "fails": result.Failed, "throws": result.Failed, "should fail but passes": result.Failed,
			"segfaults": result.Crashed, "aborts at exit": result.Crashed, "exits": result.Error,
			"should fail": result.XFailed, "may fail": result.XFailed,
		}
		for _, name := range []string{
			"passes", "passes too", "prints", "twin", "fails harmlessly", long, `a, [b] "c" \d ~e *`, "one, [two]",
			"*", "fail*", "~passes", "-dash", "#hash", "exclude:passes", "größe <T> & co; 'x'",
		} {
			want[name] = result.Passed
		}
		if major == "3" {
			want["skips"] = result.Skipped
		}
		wantEqual(t, "statuses", all.statuses(t), want)
	})

	t.Run("a failure says where and what", func(t *testing.T) {
		outcomes, _ := all.launch(t, nil, "fails")
		_, what, _ := strings.Cut(outcomes[0].Message, ": ")
		wantEqual(t, "message", what, "CHECK(two == 3) with 2 == 3\n  adding up\n  in section sums")
		wantEqual(t, "file", filepath.Base(all["fails"].File), "cases.cpp")
	})

	t.Run("tags are markers", func(t *testing.T) {
		got := listTarget(t, program, Suite{Marker: "small-mem and not fast"})
		wantEqual(t, "statuses", got.statuses(t), statuses{"prints": result.Passed})
		wantEqual(t, "wrapped tags", all[long].Markers,
			[]string{"a tag that is so long that it has to be wrapped as well, somewhere in its middle", "name"})
	})

	t.Run("the user's specs narrow, and the user's reporter yields", func(t *testing.T) {
		got := listTarget(t, program, Suite{Args: []string{"-r", "junit", "-s", "segfaults,[manual]", "--rng-seed", "7", "--order=rand"}})
		wantEqual(t, "statuses", got.statuses(t), statuses{"hidden": result.Passed, "segfaults": result.Crashed})
		wantEqual(t, "cases that match nothing", len(listTarget(t, program, Suite{Args: []string{"[none]"}})), 0)
	})

	t.Run("a refused flag is an error", func(t *testing.T) {
		got := listTarget(t, program, Suite{Args: []string{"--no-such-flag"}})
		wantEqual(t, "statuses", got.statuses(t), statuses{"suite": result.Error})
	})

	t.Run("a script is asked its version", func(t *testing.T) {
		script := filepath.Join(t.TempDir(), "launch")
		if err := os.WriteFile(script, []byte("#!/bin/sh\necho '  a banner'\nexec '"+program+"' \"$@\"\n"), 0o700); err != nil {
			t.Fatal(err)
		}
		if kind, err := Detect(script); err == nil {
			t.Errorf("a script was detected as %s", kind)
		}
		got := listTarget(t, script, Suite{Kind: Catch2, Marker: "fast"})
		wantEqual(t, "statuses", got.statuses(t), statuses{"passes": result.Passed, "passes too": result.Passed})
	})
}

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
	"github.com/cordon-ci/cordon/suites/internal/framework"
)

// cmakeBuild builds a project under testdata, and returns its build folder.
func cmakeBuild(t testing.TB, project string, flags ...string) string {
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

func listTarget(t testing.TB, path string, s Suite) listed {
	t.Helper()
	return listWith(t, execDirectly, path, s)
}

func listWith(t testing.TB, run Exec, path string, s Suite) listed {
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
		return []Outcome{framework.NewOutcome(result.Error, "%v", err)}, ""
	}
	exit, output, err := execDirectly(command)
	if err != nil {
		t.Fatal(err)
	}
	return program.Judge(l, ProcessResult{Exit: exit, Output: output}), output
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

// judged returns a program's outcome for the named test, given the file that it left.
func judged(t *testing.T, p Program, name, file, content string, exit isolate.Exit) Outcome {
	t.Helper()
	l := Launch{Cases: []Case{{Name: name}}, Scratch: t.TempDir()}
	if err := os.WriteFile(filepath.Join(l.Scratch, file), []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return p.Judge(l, ProcessResult{Exit: exit})[0]
}

// printable reports whether s is ASCII with no control characters.
func printable(s string) bool {
	return !strings.ContainsFunc(s, func(r rune) bool { return r < ' ' || r > '~' })
}

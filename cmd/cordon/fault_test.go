package main

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cordon-ci/cordon/internal/result"
)

// Two tests of the tree start a daemon. One of them holds the run open until it
// is resumed, so that no kill comes too late.
const (
	killedConfig = `suites:
  a: {command: [sh, t.sh, a]}
  b: {command: [sh, t.sh, b]}
  broken: {command: [sh, t.sh, broken]}
  c: {command: [sh, t.sh, c]}
  stuck: {command: [sh, t.sh, stuck]}
`
	killedTest = `echo $1 >> ran
case $1 in
b) setsid sleep 600 & ;;
broken) replay memcheck-write; test "$SANITIZER_LOG";;
stuck) test -e resumed || setsid -w sleep 600;;
esac
`
)

var killedVerdicts = map[string]result.Status{
	"a": result.Passed, "b": result.Passed, "broken": result.Failed, "c": result.Passed, "stuck": result.Passed,
}

// TestKilled sends cordon SIGKILL at seeded moments, one in four of them under
// the sanitizer. Its processes die with it, a report has each verdict that was
// shown, and a resume finishes the rest.
func TestKilled(t *testing.T) {
	t.Parallel()
	const moments = 100
	root, err := filepath.Abs("../..")
	must(t, err)
	nvml, err := newFixtures(t.TempDir(), root).nvml()
	must(t, err)
	for seed := range uint64(moments) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			tr, args := newTree(t), []string{"run", "-j2", "-v"}
			if seed%4 == 0 {
				args = append(args, "--memcheck")
				tr.env = append(tr.env, "ROOT="+root, "CAPTURES="+filepath.Join(root, "memcheck/testdata/captures"),
					"LD_LIBRARY_PATH="+filepath.Dir(nvml), "GPU_STATE="+t.TempDir(), "GPUS=1", "CUDA_VISIBLE_DEVICES=0")
			}
			shown := tr.kill(rand.New(rand.NewPCG(seed, 0)), args)
			tr.awaitEmpty()
			tr.finish(shown, args)
			tr.awaitEmpty()
		})
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// tree is a folder of tests, in which every process of their runs works.
type tree struct {
	*testing.T
	dir string
	env []string
}

func newTree(t *testing.T) *tree {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	tr := &tree{t, dir, []string{"PATH=" + os.Getenv("PATH"), "TMPDIR=" + t.TempDir(), "CUDA_VISIBLE_DEVICES=", "GORACE=atexit_sleep_ms=0"}}
	tr.write("cordon.yaml", killedConfig)
	tr.write("t.sh", killedTest)
	return tr
}

func (t *tree) write(name, text string) {
	must(t.T, os.WriteFile(filepath.Join(t.dir, name), []byte(text), 0o666))
}

// read returns "" for a file that is not there yet.
func (t *tree) read(name string) string {
	text, _ := os.ReadFile(filepath.Join(t.dir, name))
	return string(text)
}

func (t *tree) cordon(args ...string) *exec.Cmd {
	cmd := exec.Command("cordon", args...)
	cmd.Dir, cmd.Env = t.dir, t.env
	return cmd
}

func (t *tree) await(what string, holds func() bool) {
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("still waiting for %s", what)
		}
	}
}

func (t *tree) awaitEmpty() {
	t.await("every process in "+t.dir+" to end", func() bool {
		links, _ := filepath.Glob("/proc/[0-9]*/cwd")
		return !slices.ContainsFunc(links, func(link string) bool {
			dir, _ := os.Readlink(link)
			return dir == t.dir
		})
	})
}

var shownVerdict = regexp.MustCompile(`(?m)^\[\d/\d\] (?:PASSED|FAILED) +(\w+)`)

// kill starts a run, kills it, and returns the tests whose verdicts it showed.
// The moment is counted from a test's start, to be much the same on any machine.
func (t *tree) kill(random *rand.Rand, args []string) (shown []string) {
	const spread = 15 * time.Millisecond // about as long as a start, or a test
	var out bytes.Buffer
	cmd := t.cordon(args...)
	cmd.Stdout = &out
	must(t.T, cmd.Start())
	defer func() { _ = cmd.Process.Kill() }()
	started := random.IntN(len(killedVerdicts) + 1)
	t.await("tests to start", func() bool { return strings.Count(t.read("ran"), "\n") >= started })
	time.Sleep(time.Duration(random.Int64N(int64(spread))))
	must(t.T, cmd.Process.Kill())
	if _ = cmd.Wait(); cmd.ProcessState.Exited() {
		t.Fatalf("the run ended by itself:\n%s", &out)
	}
	for _, m := range shownVerdict.FindAllStringSubmatch(out.String(), -1) {
		shown = append(shown, m[1])
	}
	// Two run at a time, and one is started only when another has been shown.
	if len(shown) < started-2 {
		t.Fatalf("%d tests had started, and it showed:\n%s", started, &out)
	}
	return shown
}

// finish checks the killed run's report, and then resumes it.
func (t *tree) finish(shown, args []string) {
	ran := strings.Fields(t.read("ran"))
	t.write("ran", "")
	t.write("resumed", "")
	code, before := t.report("report")
	switch {
	case code == result.ExitUsage && len(ran) == 0: // killed before there was a run
	case code == result.ExitInterrupted:
		args = []string{"run", "--resume"}
	default:
		t.Fatalf("the report of a killed run exits with %d", code)
	}
	code, after := t.report(args...)
	if code != result.ExitFailed {
		t.Errorf("cordon %s exits with %d, want 1", args, code)
	}
	again := strings.Fields(t.read("ran"))
	for name, want := range killedVerdicts {
		judged := before != nil && before[name] != result.NotRun
		switch {
		case judged && (before[name] != want || !slices.Contains(ran, name)):
			t.Errorf("%s is %s after the kill, when %q had run", name, before[name], ran)
		case !judged && slices.Contains(shown, name):
			t.Errorf("the verdict on %s was shown, and then lost", name)
		case judged == slices.Contains(again, name):
			t.Errorf("%s was %s, and the resume ran %q", name, before[name], again)
		case after[name] != want:
			t.Errorf("%s is %s in the end, want %s", name, after[name], want)
		}
	}
}

// report runs cordon. Unless it refuses, its report must have each test once.
func (t *tree) report(args ...string) (result.ExitCode, map[string]result.Status) {
	cmd := t.cordon(append(args, "--json", "r.json")...)
	out, err := cmd.CombinedOutput()
	if t.Logf("cordon %s:\n%s", args, out); !errors.As(err, new(*exec.ExitError)) {
		must(t.T, err)
	}
	code := result.ExitCode(cmd.ProcessState.ExitCode())
	if code == result.ExitUsage {
		return code, nil
	}
	report, err := result.ReadJSON(filepath.Join(t.dir, "r.json"))
	must(t.T, err)
	statuses := map[string]result.Status{}
	for _, test := range report.Tests {
		statuses[test.Name] = test.Status
	}
	if len(report.Tests) != len(killedVerdicts) || len(statuses) != len(killedVerdicts) {
		t.Fatalf("the report has %d tests: %v", len(report.Tests), statuses)
	}
	return code, statuses
}

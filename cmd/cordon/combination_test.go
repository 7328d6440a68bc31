package main

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/cordon-ci/cordon/internal/result"
)

var seeds = flag.Int("seeds", 6, "how many seeds TestCombinations tries")

// stream is one whose first few seeds are cheap, and between them have every
// feature, framework and behaviour.
const stream = 1147

// TestCombinations runs projects whose true verdicts are known under random
// combinations of features. Every verdict and exit code must be true, and every
// failure's line to paste must fail again. For more seeds, or for one of them:
//
//	go test ./cmd/cordon -run Combinations -seeds 500 -timeout 0
//	go test ./cmd/cordon -run 'Combinations/^123$' -seeds 500
func TestCombinations(t *testing.T) {
	root, err := filepath.Abs("../..")
	must(t, err)
	f := newFixtures(t.TempDir(), root)
	for seed := range *seeds {
		t.Run(strconv.Itoa(seed), func(t *testing.T) {
			t.Parallel()
			newTrial(t, f, root, rand.New(rand.NewPCG(uint64(seed), stream))).play()
		})
	}
}

// combination is the features that one seed tries together.
type combination struct {
	tools              []string
	batch, failFlaky   bool
	byFile             bool // the batches are files
	baseline, onlyNew  bool
	retries, jobs      int
	shards             int // or 0
	lastFailed, resume bool
}

func newCombination(rng *rand.Rand) combination {
	oneIn := func(n int) bool { return rng.IntN(n) == 0 }
	c := combination{
		tools: [][]string{nil, {"memcheck"}, {"initcheck"}, {"memcheck", "initcheck"}}[rng.IntN(4)],
		batch: oneIn(2), failFlaky: oneIn(2), retries: rng.IntN(2), jobs: 1 + rng.IntN(3), resume: oneIn(3),
	}
	c.baseline = c.tools != nil && !oneIn(3)
	c.onlyNew = c.baseline && !oneIn(3)
	if oneIn(3) {
		c.shards = 2 + rng.IntN(2)
	} else {
		c.lastFailed = oneIn(2) // which shards refuse
	}
	c.byFile = c.batch && c.jobs == 2 // which has no bearing on a file
	return c
}

// options returns the combination as flags' names and values.
func (c combination) options() [][2]string {
	options := [][2]string{
		{"tool", strings.Join(c.tools, ",")}, {"suppressions", "rules.yaml"}, {"jobs", strconv.Itoa(c.jobs)},
		{"retries", strconv.Itoa(c.retries)}, {"fail-flaky", strconv.FormatBool(c.failFlaky)},
	}
	if c.byFile {
		options = append(options, [2]string{"isolate", "file"})
	} else if c.batch {
		options = append(options, [2]string{"isolate", "batch"})
	}
	if c.baseline {
		options = append(options, [2]string{"baseline", "baseline.json"}, [2]string{"only-new", strconv.FormatBool(c.onlyNew)})
	}
	return options
}

// trial is one project under one combination.
type trial struct {
	*testing.T
	combination
	project
	rng       *rand.Rand
	dir       string
	env       []string // for every command
	variables []string // for runs, and not for their lines to paste
	flags     []string
	fixed     bool
}

func newTrial(t *testing.T, f fixtures, root string, rng *rand.Rand) *trial {
	program, err := f.scripted()
	must(t, err)
	nvml, err := f.nvml()
	must(t, err)
	tr := &trial{T: t, combination: newCombination(rng), rng: rng, dir: t.TempDir()}
	tr.env = []string{
		"PATH=" + os.Getenv("PATH"), "TMPDIR=" + t.TempDir(), "GIT_CEILING_DIRECTORIES=" + filepath.Dir(tr.dir),
		"PROJECT=" + tr.dir, "ROOT=" + root, "CAPTURES=" + filepath.Join(root, "memcheck/testdata/captures"),
		"LD_LIBRARY_PATH=" + filepath.Dir(nvml), "GPU_STATE=" + t.TempDir(), "GPUS=1",
	}
	var files map[string]string
	tr.project, files = newProject(rng, tr.combination)
	files["cordon.yaml"] += tr.spreadOptions()
	must(t, os.Mkdir(tr.path("tree"), 0o777))
	must(t, os.Mkdir(tr.path("py"), 0o777))
	for name, text := range files {
		must(t, os.WriteFile(tr.path(name), []byte(text), 0o666))
	}
	must(t, os.Symlink(program, tr.path("unit")))
	must(t, os.Symlink(program, tr.path("tree/cases")))
	t.Logf("%+v\n%v\n%s", tr.combination, tr.tests, files["cordon.yaml"])
	return tr
}

// spreadOptions sets each option in one of the four places that can, and returns the profiles.
func (tr *trial) spreadOptions() string {
	var usual, chosen []string
	tr.flags = []string{"--profile=chosen"}
	place := 0
	for _, o := range tr.options() {
		name, value := o[0], o[1]
		if name != "only-new" { // which makes no sense without its baseline
			place = tr.rng.IntN(4)
		}
		switch place {
		case 0:
			usual = append(usual, fmt.Sprintf("%s: %q", name, value))
		case 1:
			chosen = append(chosen, fmt.Sprintf("%s: %q", name, value))
		case 2:
			tr.variables = append(tr.variables, "CORDON_"+strings.ToUpper(strings.ReplaceAll(name, "-", "_"))+"="+value)
		default:
			tr.flags = append(tr.flags, "--"+name+"="+value)
		}
	}
	return fmt.Sprintf("profiles:\n  default: {%s}\n  chosen: {%s}\n", strings.Join(usual, ", "), strings.Join(chosen, ", "))
}

func (tr *trial) play() {
	if tr.baseline {
		tr.report(tr.run("unit", "--filter=Case.N0", "--baseline=", "--only-new=false"))
		must(tr.T, os.Rename(tr.path("report.json"), tr.path("baseline.json")))
	}
	var selected map[string]bool // by selectedAs; nil for all
	if tr.lastFailed {
		tr.forget()
		first := tr.report(tr.run())
		tr.check(first, nil)
		selected = map[string]bool{}
		for _, r := range first.Tests {
			if first.Fails(r.Status) {
				selected[tr.selectedAs(r.BaseID())] = true
			}
		}
		tr.flags = append(tr.flags, "--lf")
	}
	if tr.fixed = tr.rng.IntN(4) > 0; tr.fixed {
		must(tr.T, os.WriteFile(tr.path("fixed"), nil, 0o666))
	}
	tr.forget()
	if tr.resume {
		must(tr.T, os.WriteFile(tr.path("armed"), nil, 0o666))
	}
	var report *result.Run
	if tr.shards == 0 {
		report = tr.finish("runs/all")
	} else {
		for i := range tr.shards {
			tr.finish(fmt.Sprint("runs/", i), fmt.Sprintf("--shard=%d/%d", i+1, tr.shards))
		}
		report = tr.report(tr.command("cordon", "report", "runs"))
	}
	if tr.exists("armed") {
		tr.Error("the test that waits to be interrupted never ran")
	}
	tr.check(report, selected)
	tr.paste(report)
}

// numberInFile matches the part of an id in which the tests of one file differ.
var numberInFile = regexp.MustCompile(`(Case\.N|::test_)\d+`)

// selectedAs returns one name for all the tests that --lf brings along with each other.
func (tr *trial) selectedAs(baseID string) string {
	if tr.byFile {
		return numberInFile.ReplaceAllString(baseID, "$1")
	}
	return baseID
}

// finish makes a run. If its test waits, it interrupts or kills cordon, and resumes.
func (tr *trial) finish(out string, flags ...string) *result.Run {
	cmd := tr.run(append(flags, "--out="+out)...)
	must(tr.T, cmd.Start())
	ended := make(chan error)
	go func() { ended <- cmd.Wait() }()
	for !tr.exists("waiting") {
		select {
		case <-ended:
			return tr.read(cmd)
		case <-time.After(10 * time.Millisecond):
		}
	}
	signal := []syscall.Signal{syscall.SIGINT, syscall.SIGKILL}[tr.rng.IntN(2)]
	must(tr.T, cmd.Process.Signal(signal))
	tr.Logf("%v: %v", signal, <-ended)
	must(tr.T, os.Remove(tr.path("waiting")))
	resume := tr.command("cordon", "run", "--resume", "--out="+out)
	resume.Env = cmd.Env
	return tr.report(resume)
}

// check holds a report to the truth. Fixtures may be there without being selected.
func (tr *trial) check(report *result.Run, selected map[string]bool) {
	got, want := map[string]result.Result{}, result.ExitOK
	for _, r := range report.Tests {
		if _, twice := got[r.ID]; twice {
			tr.Errorf("%s is in the report twice", r.ID)
		}
		if got[r.ID] = r; r.Status.Red() || r.Status == result.Flaky && tr.failFlaky {
			want = result.ExitFailed
		}
	}
	for i, a := range tr.tests {
		for _, mode := range suffixes(tr.matrix[a.suite], "MODE=a", "MODE=b") {
			base := a.suite + "::" + a.name + mode
			for _, tool := range suffixes(tr.tools != nil, tr.tools...) {
				r, reported := got[base+tool]
				if expected := selected == nil || selected[tr.selectedAs(base)] || a.fixture && reported; !expected {
					continue
				}
				truth := tr.truth(a.does, mode)
				if a.does == failsOnce && tr.batch && tr.followsFailure(i, mode) {
					truth = append(truth, result.Passed) // what a process does after a failure is no evidence
				}
				if !slices.Contains(truth, r.Status) {
					tr.Errorf("%s %s, and is %q instead of %q: %s", base+tool, a.does, r.Status, truth, r.Message)
				}
				delete(got, base+tool)
			}
		}
	}
	if len(got) > 0 {
		tr.Errorf("these were not selected: %q", slices.Sorted(maps.Keys(got)))
	}
	if report.ExitCode != want || len(report.Problems)+len(report.Incidents) > 0 {
		tr.Errorf("exit code %d, want %d; problems %+v; incidents %+v", report.ExitCode, want, report.Problems, report.Incidents)
	}
}

// suffixes returns the endings of a test's ids.
func suffixes(used bool, values ...string) (suffixes []string) {
	if !used {
		return []string{""}
	}
	for _, value := range values {
		suffixes = append(suffixes, "@"+value)
	}
	return suffixes
}

// truth returns the verdicts that are true of a behaviour.
func (tr *trial) truth(does behaviour, mode string) []result.Status {
	checked := tr.tools != nil
	switch {
	case does == skips:
		return []result.Status{result.Skipped}
	case does == crashes:
		return []result.Status{result.Crashed}
	case does == polluted && tr.byFile:
		return []result.Status{result.Failed, result.Passed} // a crash or a finding may part it from its polluter
	case does == failsOnce && tr.retries > 0:
		return []result.Status{result.Flaky}
	case does == failsOnce && tr.batch:
		return []result.Status{result.Flaky, result.Failed} // a failure in a batch is tried again alone
	case does == fails, does == failsOnce, does == failsInB && mode == "@MODE=b", (does == fixable || does == waits) && !tr.fixed,
		does == newBug && checked, does == knownBug && checked && !tr.onlyNew:
		return []result.Status{result.Failed}
	}
	return []result.Status{result.Passed}
}

// followsFailure reports whether a test before the i-th in its suite fails by itself.
func (tr *trial) followsFailure(i int, mode string) bool {
	return slices.ContainsFunc(tr.tests[:i], func(a actor) bool {
		verdict := tr.truth(a.does, mode)[0]
		return a.suite == tr.tests[i].suite && a.does != knownBug && a.does != newBug && (verdict.Red() || verdict == result.Flaky)
	})
}

// paste runs each failure's line in a shell that has none of the run's variables.
func (tr *trial) paste(report *result.Run) {
	for _, failure := range report.Tests {
		if !report.Fails(failure.Status) {
			continue
		}
		tr.forget()
		again := tr.report(tr.command("bash", "-c", failure.Repro))
		failsAgain := func(r result.Result) bool { return r.ID == failure.ID && again.Fails(r.Status) }
		if again.ExitCode != result.ExitFailed || !slices.ContainsFunc(again.Tests, failsAgain) {
			tr.Errorf("%s does not fail again, and its line exits %d: %s", failure.ID, again.ExitCode, failure.Repro)
		}
	}
}

// forget makes the tests that fail once do so again.
func (tr *trial) forget() {
	must(tr.T, os.RemoveAll(tr.path("state")))
	must(tr.T, os.Mkdir(tr.path("state"), 0o777))
}

func (tr *trial) run(args ...string) *exec.Cmd {
	cmd := tr.command("cordon", slices.Concat([]string{"run"}, tr.flags, args)...)
	cmd.Env = append(cmd.Env, tr.variables...)
	return cmd
}

func (tr *trial) command(name string, args ...string) *exec.Cmd {
	cmd, output := exec.CommandContext(tr.Context(), name, args...), new(bytes.Buffer)
	cmd.Dir, cmd.Stdout, cmd.Stderr = tr.dir, output, output
	cmd.Env = append(slices.Clone(tr.env), "CORDON_JSON=report.json")
	return cmd
}

// report runs a command, and returns the report that it writes.
func (tr *trial) report(cmd *exec.Cmd) *result.Run {
	must(tr.T, cmd.Start())
	_ = cmd.Wait() // read looks at the exit code
	return tr.read(cmd)
}

func (tr *trial) read(cmd *exec.Cmd) *result.Run {
	tr.Logf("%q: %v", cmd.Args, cmd.ProcessState)
	var report result.Run
	data, err := os.ReadFile(tr.path("report.json"))
	if err != nil || json.Unmarshal(data, &report) != nil || int(report.ExitCode) != cmd.ProcessState.ExitCode() {
		tr.Fatalf("no report has that exit code:\n%s", cmd.Stdout)
	}
	return &report
}

func (tr *trial) path(name string) string { return filepath.Join(tr.dir, name) }

func (tr *trial) exists(name string) bool {
	_, err := os.Stat(tr.path(name))
	return err == nil
}

package suites

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/cordon-ci/cordon/internal/result"
)

// sharing describes what the record of one process should say of its tests.
type sharing struct {
	tests      []string
	statuses   []result.Status
	endFailure string // a part of it, or "" if there is to be none
}

func (want sharing) check(t *testing.T, cases listed, prefix string) {
	t.Helper()
	l := Launch{Env: append(Inherit(os.Environ()), "TMPDIR="+t.TempDir()), Scratch: t.TempDir()}
	for _, name := range want.tests {
		l.Cases = append(l.Cases, cases[prefix+name])
	}
	program := l.Cases[0].Program
	command, err := program.Command(l)
	wantEqual(t, "error", err, nil)
	_, output, err := execDirectly(command)
	wantEqual(t, "error", err, nil)
	for i, o := range program.Judge(l, ProcessResult{Output: output}) {
		wantEqual(t, fmt.Sprint(want.tests[i], " among ", want.tests, ", with the message ", o.Message), o.Status, want.statuses[i])
		if !strings.Contains(o.EndFailure, want.endFailure) || (o.EndFailure == "") != (want.endFailure == "") {
			t.Errorf("%s: the end failure is %q, want %q", want.tests, o.EndFailure, want.endFailure)
		}
	}
}

const passed, failed, skipped, xfailed = result.Passed, result.Failed, result.Skipped, result.XFailed

func TestGTestEndFailures(t *testing.T) {
	t.Parallel()
	program := filepath.Join(t.TempDir(), "t")
	if out, err := exec.Command("g++", "testdata/teardown/cases.cc", "-o", program, "-lgtest_main", "-lgtest", "-pthread").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	direct, throughCTest := listTarget(t, program, Suite{}), listTarget(t, writtenTree(t, "add_test(entry "+program+")"), Suite{})
	for _, want := range []sharing{
		{[]string{"Pool.Leaks", "Pool.Skips", "Pool.Last"}, []result.Status{passed, skipped, passed}, "in the suite"},
		{[]string{"Pool.Leaks", "Pool.Fails"}, []result.Status{passed, failed}, "in the suite"},
		{[]string{"Pool.Skips", "Global.Leaks", "Global.Last"}, []result.Status{skipped, passed, passed}, "in the environment"},
		{[]string{"Pool.Fails", "Pool.Last"}, []result.Status{failed, passed}, ""},
		{[]string{"Pool.Last", "BadSetUp.Inside"}, []result.Status{passed, failed}, ""},
		{[]string{"Pool.Leaks"}, []result.Status{failed}, "in the suite"},
	} {
		want.check(t, direct, "")
		want.check(t, throughCTest, "entry/")
	}
}

func TestPytestEndFailures(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	wantEqual(t, "error", os.CopyFS(dir, os.DirFS("testdata/teardown")), nil)
	cases := listed{}
	for name, c := range listTarget(t, dir, Suite{Args: []string{"-p", "no:cacheprovider"}}) {
		cases[name[strings.LastIndex(name, "test_")+len("test_"):]] = c
	}
	for _, want := range []sharing{
		{[]string{"leaks", "last"}, []result.Status{passed, passed}, "test_pool.py failed: AssertionError: in the module"},
		{[]string{"leaks", "fails"}, []result.Status{passed, failed}, "in the module"},
		{[]string{"leaks", "known"}, []result.Status{passed, xfailed}, "in the module"},
		{[]string{"leaks", "own_teardown"}, []result.Status{passed, result.Error}, "in the module"},
		{[]string{"in_class", "last"}, []result.Status{passed, passed}, "in the class"},
		{[]string{"session_finalizer", "last"}, []result.Status{passed, passed}, "teardown of the session failed: Failed: in the session"},
		{[]string{"device[0]", "device[1]"}, []result.Status{passed, passed}, "on device 0"},
		{[]string{"own_teardown", "last"}, []result.Status{result.Error, passed}, ""},
		{[]string{"leaks"}, []result.Status{result.Error}, "in the module"},
	} {
		want.check(t, cases, "")
	}
}

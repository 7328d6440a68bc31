package journal

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/cordon-ci/cordon/internal/result"
	"github.com/cordon-ci/cordon/internal/verdict"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// write makes a run of the tests with these ids, and returns its journal's text.
func write(t *testing.T, dir string, h Header, ids []string, events ...Event) []byte {
	t.Helper()
	w, err := Create(dir)
	must(t, err)
	var tests []*result.Test
	for _, id := range ids {
		tests = append(tests, &result.Test{ID: id})
	}
	must(t, w.Begin(h, tests))
	for _, e := range events {
		must(t, w.Append(e))
	}
	must(t, w.Close())
	text, err := os.ReadFile(filepath.Join(w.Dir, fileName))
	must(t, err)
	return text
}

func judged(id string, status result.Status) Event {
	return Event{ID: id, Result: &result.Result{Status: status}}
}

func problem(code result.ExitCode) Event {
	return Event{Problem: &result.Problem{Code: code, Message: "a problem"}}
}

var (
	ended   = Event{Ended: new(result.Seconds(1))}
	resumed = Event{Resumed: &result.Info{}}
	ab      = []string{"a", "b"}
)

// outcome is a report in a line, or the error in loading it.
func outcome(dir string) string {
	run, err := Load(dir)
	if err != nil {
		return err.Error()
	}
	line := fmt.Sprint("exit ", run.ExitCode)
	for _, t := range run.Tests {
		line += fmt.Sprintf(" %s=%s", t.ID, t.Status)
	}
	return line
}

// expect checks the outcome of the folder "run".
func expect(t *testing.T, want string) {
	t.Helper()
	if got := outcome("run"); !strings.Contains(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestTornAtAnyByte(t *testing.T) {
	t.Chdir(t.TempDir())
	whole := write(t, "run", Header{}, ab, Event{ID: "a", Started: true}, judged("a", result.Passed), judged("b", result.Passed), ended)
	planEnd := bytes.Index(whole, []byte(`{"id":"a","started"`))
	follower, followed := &Record{Dir: "run"}, []string(nil)
	for n := range whole {
		must(t, os.WriteFile("run/"+fileName, whole[:n], 0o666))
		ids, err := follower.Follow()
		must(t, err)
		if followed = append(followed, ids...); n < planEnd {
			expect(t, "ended before its plan was written")
			continue
		}
		expect(t, "exit 2 a=")

		w, _, err := Reopen("run")
		must(t, err)
		must(t, errors.Join(w.Append(resumed), w.Append(judged("a", result.Passed)), w.Append(judged("b", result.Passed)), w.Append(ended), w.Close()))
		expect(t, "exit 0 a=passed b=passed")
	}
	if !slices.Equal(followed, ab) {
		t.Errorf("a follower saw verdicts on %q", followed)
	}
}

func TestDamage(t *testing.T) {
	t.Chdir(t.TempDir())
	whole := string(write(t, "run", Header{}, ab,
		Event{Warning: "w"}, judged("a", result.Passed), ended, resumed, judged("b", result.Skipped), ended))
	for _, c := range []struct{ old, new, want string }{
		{"\n", "\r\n", "exit 0 a=passed b=skipped"},
		{`{"warning":"w"}`, `{"from_the_future":1}`, "exit 0 a=passed b=skipped"},
		{`{"warning":"w"}`, "\x00\x00\x00", "exit 3 a=passed b=skipped"},
		{`"passed"`, `"fqiled"`, "exit 3 a=notrun b=skipped"},
		{`{"id":"a","result"`, `{"id":"c","result"`, "exit 3 a=notrun b=skipped"},
		{`{"test":{"id":"b"`, `{"test":{"id":"a"`, "is damaged at byte"},
		{`{"test":{"id":"b"`, `{"test":{"id"`, "is damaged at byte"},
		{`"tests":2`, `"tests":99999999999`, "before its plan was written"},
		{`"cordon_journal":1`, `"cordon_journal":2`, "from a newer cordon"},
		{`"cordon_journal"`, `"other"`, "not a journal of cordon's"},
	} {
		must(t, os.WriteFile("run/"+fileName, []byte(strings.ReplaceAll(whole, c.old, c.new)), 0o666))
		expect(t, c.want)
	}
}

func TestResumeKeepsEvidence(t *testing.T) {
	t.Chdir(t.TempDir())
	fault := &verdict.PossibleIncident{Incident: result.Incident{Message: "a kernel faulted"}, Fault: true}
	for want, events := range map[string][]Event{
		"exit 0 a=passed": {problem(result.ExitInterrupted), problem(result.ExitEnvironment), judged("a", result.Passed)},
		"exit 1 a=failed": {{ID: "a", Attempt: &result.Attempt{Status: result.Failed}}},
		"exit 1 a=passed": {{PossibleIncident: fault}, judged("a", result.Passed)},
		"exit 1 a=flaky":  {problem(result.ExitFailed), judged("a", result.Flaky)},
	} {
		write(t, "run", Header{}, ab, append(events, judged("b", result.NotRun), resumed, judged("b", result.Passed), ended)...)
		expect(t, want+" b=passed")
	}
}

func TestArray(t *testing.T) {
	t.Chdir(t.TempDir())
	submit := func(events ...Event) {
		write(t, "run", Header{Array: &Array{Shards: 2}}, ab, append(events, ended)...)
	}
	task := func(index int, plan, id string, events ...Event) {
		h := Header{Info: result.Info{Shard: &result.Shard{Index: index, Count: 2, Plan: plan}}}
		write(t, fmt.Sprint(TaskPrefix("run"), index), h, []string{id}, events...)
	}
	submit()
	expect(t, "exit 2 a=notrun b=notrun")
	task(1, "p", "b", judged("b", result.Passed), ended)
	expect(t, "exit 2 a=notrun b=passed")
	task(2, "p", "a", judged("a", result.Passed))
	expect(t, "exit 2 a=passed b=passed")
	task(2, "q", "a", judged("a", result.Passed), ended)
	expect(t, "exit 4 a=passed b=passed")
	task(2, "p", "a", judged("a", result.Passed), ended)
	expect(t, "exit 0 a=passed b=passed")
	task(2, "p", "a", judged("a", result.Passed), Event{PossibleIncident: &verdict.PossibleIncident{Fault: true}}, ended)
	expect(t, "exit 1 a=passed b=passed")

	// A new run in the folder has none of the old one's tasks.
	submit(judged("a", result.Skipped))
	expect(t, "exit 2 a=notrun b=notrun")
	task(1, "p", "b", judged("b", result.Failed), problem(result.ExitInterrupted), ended)
	expect(t, "exit 1 a=notrun b=failed")
}

func TestPruneSparesWhatIsNotOursOrInUse(t *testing.T) {
	t.Chdir(t.TempDir())
	run := func(n int) string { return filepath.Join(runsDir(), fmt.Sprintf("20260101-000000.000-%d", n)) }
	busy, err := Create(run(1))
	must(t, err)
	defer busy.Close()
	must(t, os.Mkdir(run(2), 0o777))
	mine := filepath.Join(runsDir(), "0-mine")
	for _, dir := range []string{run(3), run(4), mine} {
		write(t, dir, Header{}, ab)
	}
	Prune(1)
	left, err := filepath.Glob(runsDir() + "/*")
	must(t, err)
	if want := []string{mine, run(1), run(2), run(4)}; !slices.Equal(left, want) {
		t.Errorf("left %q, want %q", left, want)
	}
}

package console

import (
	"flag"
	"fmt"
	"io"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/cordon-ci/cordon/internal/report/explain/explaintest"
	"github.com/cordon-ci/cordon/internal/result"
)

var update = flag.Bool("update", false, "rewrite the golden files")

// play shows a whole run, as its loop would.
func play(run *result.Run, o Options) string {
	var out strings.Builder
	c := New(&out, o)
	c.Header(run.Info, len(run.Tests))
	for i, r := range run.Tests {
		c.Progress(Progress{Done: i, Total: len(run.Tests), Running: []Running{{r.ID, time.Now()}}})
		c.Result(r)
	}
	c.Summary(run)
	return out.String()
}

func golden(t *testing.T, path, got string) {
	t.Helper()
	if *update {
		if err := os.WriteFile(path, []byte(got), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	want, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(string(want), got); diff != "" {
		t.Errorf("%s (-update accepts this):\n%s", path, diff)
	}
}

func TestLog(t *testing.T) {
	run := explaintest.Mixed(t, 10)
	run.Deselected, run.Notes = 3, []string{"memory pools are off"}
	run.Hints, run.Warnings = []string{"failures follow MODE=a"}, []string{"10 tests ran, and 700 usually do"}
	run.Incidents = []result.Incident{{Message: "Xid 31 did not recur", Suspects: []string{run.Tests[9].ID}}}
	golden(t, "testdata/log.golden", play(run, Options{Durations: 2}))
}

func TestFindings(t *testing.T) {
	run := explaintest.Mixed(t, 9)
	var out strings.Builder
	New(&out, Options{}).Findings(append(run.Tests[0].Findings, run.Tests[5].Findings...), run.Rules)
	golden(t, "testdata/findings.golden", out.String())
}

func TestOneCauseDoesNotFlood(t *testing.T) {
	run := explaintest.Passing(500)
	for i := range run.Tests {
		explaintest.Fail(&run.Tests[i], "")
	}
	var out strings.Builder
	New(&out, Options{}).Summary(run)
	if lines := strings.Count(out.String(), "\n"); lines > len(run.Tests)+100 {
		t.Errorf("%d lines", lines)
	}
	for _, r := range run.Tests {
		if n := strings.Count(out.String(), r.Repro+"\n"); n != 1 {
			t.Fatalf("%q appears %d times", r.Repro, n)
		}
	}
}

func TestLastLineIsGreenOnlyAtExit0(t *testing.T) {
	for code := result.ExitOK; code <= result.ExitNoTests; code++ {
		run := explaintest.Passing(1)
		run.ExitCode = code
		lines := strings.Split(play(run, Options{Color: true}), "\n")
		last := lines[len(lines)-2]
		green, named := strings.Contains(last, "32m"), strings.Contains(last, fmt.Sprintf("(exit %d)", code))
		if ok := code == result.ExitOK; green != ok || named == ok {
			t.Errorf("exit %d: %q", code, last)
		}
	}
}

func TestTextIsInert(t *testing.T) {
	run := explaintest.Hostile(t, explaintest.Awkward)
	var out strings.Builder
	c := New(&out, Options{})
	c.Notice(explaintest.Awkward)
	c.Findings(run.Gone, run.Rules)
	for _, b := range []byte(explaintest.Awkward) {
		_, _ = c.Output().Write([]byte{b})
	}
	got := out.String() + play(run, Options{Verbosity: 2, Durations: 9})
	if at := regexp.MustCompile(`(?m)^\s*::.*|##\w*\[.*|[\x00-\x08\x0b-\x1f\x7f-\x9f\x{fffd}].*`).FindString(got); at != "" {
		t.Errorf("got through: %q", at)
	}
}

func TestDefusedCommandStillPastes(t *testing.T) {
	var out strings.Builder
	c := New(&out, Options{})
	c.update(func() { c.command(`printf %s 'a##[b]'`) })
	got, err := exec.Command("sh", "-c", out.String()).Output()
	if err != nil || string(got) != "a##[b]" || strings.Contains(out.String(), "##[") {
		t.Errorf("%q gave %q, %v", out.String(), got, err)
	}
}

func TestSilenceIsBroken(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var out strings.Builder
		c := New(&out, Options{})
		p := Progress{Done: 1, Total: 2, Running: []Running{{"a::hung", time.Now()}}}
		_, _ = io.WriteString(c.Output(), "waiting...")
		for range 125 {
			time.Sleep(time.Second)
			c.Progress(p)
		}
		want := "waiting...\n[1/2] still running: a::hung (1m1s)\n[1/2] still running: a::hung (2m1s)\n"
		if diff := cmp.Diff(want, out.String()); diff != "" {
			t.Error(diff)
		}
	})
}

func TestBar(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var out strings.Builder
		c := New(&out, Options{Live: true, Width: func() int { return 50 }})
		p := Progress{Done: 5, Total: 10, Left: time.Minute, Running: []Running{{strings.Repeat("x", 99) + "end", time.Now()}}}
		c.Progress(p)
		c.Progress(p) // too soon to draw
		c.Result(result.Result{Status: result.Passed})
		c.Notice("hello")
		c.Summary(&result.Run{})
		time.Sleep(time.Second)
		c.Progress(p) // too late
		bar := "\x1b[?7l[=====     ]  50% 5/10, 1m0s left\n    0s ..." + strings.Repeat("x", 34) + "end\x1b[?7h"
		const erase = "\r\x1b[K\x1b[A\x1b[K"
		want := bar + erase + "hello\n" + bar + erase + "\n============= no tests ran in 0.00s ==============\n"
		if diff := cmp.Diff(want, out.String()); diff != "" {
			t.Error(diff)
		}
	})
}

func TestConcurrentCallsKeepLinesWhole(t *testing.T) {
	var out strings.Builder
	var wg sync.WaitGroup
	c := New(&out, Options{})
	for _, r := range explaintest.Passing(50).Tests {
		wg.Go(func() {
			c.Progress(Progress{Total: 50})
			_, _ = io.WriteString(c.Output(), "output\n")
			c.Result(r)
		})
	}
	wg.Wait()
	if n := len(regexp.MustCompile(`(?m)^(output|\[..\/50\] PASSED .*s\))$`).FindAllString(out.String(), -1)); n != 100 {
		t.Errorf("%d whole lines in:\n%s", n, out.String())
	}
}

func TestKnownFindingsAreNotCalledSuppressed(t *testing.T) {
	got := findingsTally([]result.Finding{{Tolerated: true}, {SuppressedBy: "rule"}}, 1)
	if want := "no new findings, 1 known, 1 suppressed, 1 log not checked"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestFailureFitsOneRowOfATerminal(t *testing.T) {
	r := result.Result{Test: result.Test{ID: "a::b"}, Status: result.Failed, Message: strings.Repeat("x", 100)}
	for _, live := range []bool{false, true} {
		var out strings.Builder
		New(&out, Options{Live: live}).Result(r)
		if line := strings.TrimSpace(out.String()); (len(line) == defaultWidth) != live || strings.HasSuffix(line, r.Message) == live {
			t.Errorf("live: %v: %q", live, line)
		}
	}
}

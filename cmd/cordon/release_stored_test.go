package main

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/cordon-ci/cordon/internal/history"
	"github.com/cordon-ci/cordon/internal/journal"
	"github.com/cordon-ci/cordon/internal/result"
)

// These tests open the runs that a release stored, which between them have nearly
// every kind of attempt. If one fails, mend cordon and not the data.

const storedRuns = "testdata/release/stored"

// eachStored runs a subtest for each stored run that has the file.
func eachStored(t *testing.T, file string, test func(t *testing.T, run string, stored []byte)) {
	paths, _ := filepath.Glob(filepath.Join(storedRuns, "*", file))
	if len(paths) == 0 {
		t.Fatalf("no run in %s has a %s", storedRuns, file)
	}
	for _, path := range paths {
		run := filepath.Base(filepath.Dir(path))
		t.Run(run, func(t *testing.T) { test(t, run, contentOf(t, path)) })
	}
}

func contentOf(t *testing.T, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	succeeds(t, err)
	return data
}

func succeeds(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// wantNothingLost checks that the JSON written has every value of the JSON stored.
func wantNothingLost(t *testing.T, written, stored []byte) {
	t.Helper()
	var now, then any
	succeeds(t, json.Unmarshal(written, &now))
	succeeds(t, json.Unmarshal(stored, &then))
	if lost := losses("", now, then); len(lost) > 0 {
		t.Errorf("this differs from what the release stored:\n%s", strings.Join(lost, "\n"))
	}
}

func TestReleaseRunsGiveTheSameReport(t *testing.T) {
	eachStored(t, "report.json", func(t *testing.T, run string, stored []byte) {
		dir := t.TempDir()
		succeeds(t, os.CopyFS(filepath.Join(dir, run), os.DirFS(filepath.Join(storedRuns, run))))
		cmd := exec.Command("cordon", "report", run, "--json", "r.json", "--junit", "r.xml", "--html", "r.html")
		cmd.Dir = dir
		output, _ := cmd.CombinedOutput()
		var released result.Run
		succeeds(t, json.Unmarshal(stored, &released))
		if code := cmd.ProcessState.ExitCode(); code != int(released.ExitCode) {
			t.Fatalf("exit code %d, want %d:\n%s", code, released.ExitCode, output)
		}
		wantNothingLost(t, contentOf(t, filepath.Join(dir, "r.json")), stored)
	})
}

func TestReleaseJournalsAreReadWhole(t *testing.T) {
	eachStored(t, "journal.jsonl", func(t *testing.T, _ string, stored []byte) {
		for i, line := range slices.Collect(bytes.Lines(stored)) {
			var entry any = new(journal.Event)
			if i == 0 {
				entry = new(journal.Header)
			}
			succeeds(t, json.Unmarshal(line, entry))
			written, err := json.Marshal(entry)
			succeeds(t, err)
			wantNothingLost(t, written, line)
		}
	})
}

func TestReleaseReportsAreReadWhole(t *testing.T) {
	eachStored(t, "report.json", func(t *testing.T, run string, stored []byte) {
		var report result.Run
		var written bytes.Buffer
		succeeds(t, json.Unmarshal(stored, &report))
		succeeds(t, report.WriteJSON(&written))
		wantNothingLost(t, written.Bytes(), stored)

		baseline, err := result.ReadJSON(filepath.Join(storedRuns, run, "report.json"))
		succeeds(t, err)
		if len(baseline.Tests) != len(report.Tests) {
			t.Errorf("as a baseline it has %d of its %d tests", len(baseline.Tests), len(report.Tests))
		}
	})
}

func TestReleaseHistoriesOutlastAnUpdate(t *testing.T) {
	eachStored(t, "history.json", func(t *testing.T, _ string, stored []byte) {
		path := filepath.Join(t.TempDir(), "history.json")
		succeeds(t, os.WriteFile(path, stored, 0o600))
		added := result.Result{Test: result.Test{ID: "added"}, Status: result.Failed}
		succeeds(t, history.Update(filepath.Dir(path), &result.Run{Tests: []result.Result{added}}, "", nil))
		written := contentOf(t, path)
		if !bytes.Contains(written, []byte(`"added"`)) {
			t.Errorf("it was not updated: %s", written)
		}
		// History no longer switches the guard off, so its count of such runs is all that goes.
		wantNothingLost(t, written, regexp.MustCompile(`,"unguarded_runs":\d+`).ReplaceAll(stored, nil))
	})
}

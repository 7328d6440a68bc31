package result

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
)

func TestWorse(t *testing.T) {
	order := []ExitCode{4, 3, 2, 1, 5, 0}
	for i, worse := range order {
		for _, better := range order[i:] {
			if worse.Worse(better) != worse || better.Worse(worse) != worse {
				t.Errorf("%d does not beat %d", worse, better)
			}
		}
	}
}

func TestProblemOf(t *testing.T) {
	for want, err := range map[Problem]error{
		{ExitEnvironment, "disk full"}: errors.New("disk full"),
		{ExitUsage, "list: no x"}:      fmt.Errorf("list: %w", Problemf(ExitUsage, "no %s", "x")),
	} {
		if got := ProblemOf(err); got != want {
			t.Errorf("got %#v, want %#v", got, want)
		}
	}
}

func TestFindingString(t *testing.T) {
	for want, f := range map[string]Finding{
		"invalid-write in demo::color at graph.cu:12":    {Kind: "invalid-write", Kernel: "demo::color", File: "/src/graph.cu", Line: 12, Origin: "a.so"},
		"api-error cudaErrorNoDevice in cudaFree from a": {Kind: "api-error", Error: "cudaErrorNoDevice", API: "cudaFree", Origin: "a"},
		"leak": {Kind: "leak", File: "a.cu"},
	} {
		if got := f.String(); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestWriteJSONLosesNothing(t *testing.T) {
	odd := Result{Test: Test{ID: "a]\n}"}, Status: Failed, Duration: 0.41, Findings: []Finding{{Kind: "leak"}}}
	for _, tests := range [][]Result{nil, {{Status: Passed}}, {odd, odd}} {
		want, got := Run{Version: Version, Warnings: []string{"]\n}"}, Tests: tests}, Run{}
		var b bytes.Buffer
		if err := errors.Join(want.WriteJSON(&b), json.Unmarshal(b.Bytes(), &got)); err != nil {
			t.Fatalf("%v in %s", err, &b)
		}
		if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
			t.Error(diff)
		}
		if strings.Contains(b.String(), "null") {
			t.Errorf("a script can't iterate over the null in %s", &b)
		}
	}
}

func readJSON(t *testing.T, content string) (*Earlier, error) {
	path := filepath.Join(t.TempDir(), "report.json")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return ReadJSON(path)
}

func TestReadJSONRefusesOtherFiles(t *testing.T) {
	for content, want := range map[string]string{
		"<testsuites/>":  "is not a report from --json",
		`{"tests": []}`:  "it has no version",
		`{"version": 2}`: "from a newer cordon",
	} {
		if _, err := readJSON(t, content); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", content, err, want)
		}
	}
}

func TestReadJSONRefusesAHugeFile(t *testing.T) {
	path := t.TempDir() + "/huge.json"
	if err := errors.Join(os.WriteFile(path, []byte(`{"version": 1}`), 0o600), os.Truncate(path, maxReport+1)); err != nil {
		t.Fatal(err)
	}
	if _, err := ReadJSON(path); err == nil || !strings.Contains(err.Error(), "over the limit of 1024 MiB") {
		t.Errorf("got %v", err)
	}
}

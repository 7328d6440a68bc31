// Package explaintest makes runs for the tests of cordon's reports.
package explaintest

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/cordon-ci/cordon/internal/result"
)

// Awkward is text that means something to XML, HTML, Markdown, a terminal or a CI service.
const Awkward = "\x1b[2J\x1b]0;title\x07\x00\xff\uffff\u009b]]></script><img src=x onerror=alert(1)>&%0A\r::error::forged\n" +
	"  ::stop-commands::x\n\n# heading\n##[error]x ##vso[task.complete] section_start:1:x\r\x1b[0K"

var start = time.Date(2026, 3, 2, 9, 30, 0, 0, time.UTC)

// Log returns the path of a new file that holds text.
func Log(t testing.TB, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "log")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// Overrun returns an open finding with every part filled in.
func Overrun() result.Finding {
	return result.Finding{
		Kind: "invalid-write", Kernel: "demo::color", File: "/repo/src/graph.cu", Line: 12, Count: 6,
		Signature: "overrun", Tool: "memcheck", Baseline: result.New,
		Size: 4, Allocation: &result.Allocation{Size: 1000, Offset: 1000},
		Summary: "Invalid __global__ write of size 4 bytes",
		Detail:  "by thread (250,0,0) in block (0,0,0)\nAccess to 0x7fa7e48003e8 is out of bounds",
		Source:  "  colors[row + 1] = next;",
		Device:  []result.Frame{{Func: "demo::color(int *)", File: "/repo/src/graph.cu", Line: 12}},
		Host: []result.Frame{
			{Func: "cudaLaunchKernel", Module: "libcudart.so.13", System: true},
			{Func: "Graph_Color_Test::TestBody()", File: "/repo/test/graph_test.cu", Line: 44},
			{Func: "testing::Test::Run()", Module: "graph_test", System: true},
		},
	}
}

// Passing returns a run of n tests that passed, four at a time on two GPUs.
func Passing(n int) *result.Run {
	run := &result.Run{Version: result.Version, Duration: 19.21, Tests: make([]result.Result, n), Info: result.Info{
		Cordon: "1.0.0", Started: start, Host: "node1", Root: "/repo", Dir: "/repo/.cordon/runs/1",
		Commit: "0123456789abcdef", Jobs: 4, Driver: "580.65", Sanitizer: "2025.3.1", Tools: []string{"memcheck"},
		GPUs: []result.GPU{{UUID: "GPU-a", Name: "NVIDIA H100", Memory: 80 << 30}, {UUID: "GPU-b", Name: "NVIDIA H100", Memory: 80 << 30}},
	}}
	var busy [4]time.Duration
	for i := range run.Tests {
		name, slot := fmt.Sprintf("Graph.Case%d", i), i%len(busy)
		took := result.Seconds(200+i*7919%900) / 1000
		run.Tests[i] = result.Result{
			Test: result.Test{
				ID: "graph_test::" + name, Suite: "graph_test", Name: name, File: "/repo/test/graph_test.cu", Line: 40 + i,
				Repro: "cordon run build/graph_test --filter " + name,
			},
			Status: result.Passed, Duration: took,
			Attempts: []result.Attempt{{
				Conditions: result.Conditions{Purpose: result.First}, Status: result.Passed,
				Start: start.Add(busy[slot]), Duration: took, Slot: slot, GPUs: []string{run.GPUs[slot/2].UUID},
			}},
		}
		busy[slot] += took.Duration()
	}
	return run
}

// Fail makes r fail with the Overrun, and with log as its output.
func Fail(r *result.Result, log string) {
	r.Status, r.Attempts[0].Status, r.Log = result.Failed, result.Failed, log
	r.Diagnosis = "Under memcheck: invalid-write in demo::color at graph.cu:12"
	r.Message = "an illegal memory access was encountered\nExpected: cudaSuccess"
	r.Cause = "invalid-write in demo::color at graph.cu:12"
	r.Findings = []result.Finding{Overrun()}
}

// Mixed returns a run of n tests with something of everything. Its first nine
// have the statuses of result.Statuses, in that order.
func Mixed(t testing.TB, n int) *result.Run {
	t.Helper()
	run := Passing(n)
	run.ExitCode = result.ExitFailed
	for i, status := range result.Statuses {
		run.Tests[i].Status, run.Tests[i].Attempts[0].Status = status, status
	}
	tests := run.Tests
	Fail(&tests[0], Log(t, "[ RUN      ] Graph.Case0\ngraph_test.cu:45: Failure\n  Expected: cudaSuccess\n[  FAILED  ] Graph.Case0\n"))
	tests[1].Message, tests[1].Log = "killed by SIGABRT", Log(t, "graph_test(_ZN4demo6BufferD2Ev+0x2c) [0x55d0]\n")
	tests[2].Message = "timed out after 5m0s"
	tests[3].Message = "exited 0 without running the test"
	tests[4].Message = "failed, then passed on a retry"
	tests[4].Attempts[0].Status, tests[4].Attempts[0].Log = result.Failed, Log(t, "the first try went wrong\n")
	tests[4].Attempts = append(tests[4].Attempts, result.Attempt{Conditions: result.Conditions{Purpose: result.Retry}, Status: result.Passed})
	tests[5].Findings = []result.Finding{{Kind: "api-error", API: "cudaMalloc", Origin: "libvendor.so", Count: 3, Signature: "probe", SuppressedBy: "vendor-probe"}}
	tests[5].Warnings = []string{"a device assert fired after the test passed"}
	tests[6].Message = "needs two GPUs"
	tests[8].Attempts = nil
	run.Rules = []result.Rule{
		{ID: "vendor-probe", Reason: "The library probes for free memory.", Link: "https://example.com/issues/12", Action: "ignore", Where: "rules.yaml:2", Hits: 3},
		{ID: "old-race", Reason: "Harmless.", Action: "ignore", Where: "rules.yaml:8", Expires: "2026-03-09", Soon: true},
	}
	run.Gone = []result.Finding{{Kind: "race", Kernel: "demo::reduce", File: "reduce.cu", Line: 7}}
	return run
}

// Hostile returns a failed run with text in every place that a user's text can reach.
func Hostile(t testing.TB, text string) *result.Run {
	t.Helper()
	log := Log(t, text)
	frames := []result.Frame{{Func: text, File: text, Line: 1}, {Func: text, Module: text, System: true}}
	findings := []result.Finding{{Kind: "race", Kernel: text, File: text, Line: 1, Summary: text, Detail: text, Source: text, Device: frames, Host: frames}}
	run := &result.Run{
		ExitCode: result.ExitFailed, Warnings: []string{text}, Hints: []string{text}, Gone: findings,
		Info:      result.Info{Sanitize: "each", Host: text, Dir: text, Commit: text, Profile: text, Driver: text, Notes: []string{text}, GPUs: []result.GPU{{UUID: text, Name: text}}},
		Problems:  []result.Problem{{Code: result.ExitFailed, Message: text}},
		Incidents: []result.Incident{{Message: text, Suspects: []string{text}, Findings: findings, Log: log, Repro: text}},
		Kernels:   []result.Kernel{{Name: text, Template: text, File: text, Own: true, Wanted: result.SetOf(text)}},
		Rules:     []result.Rule{{ID: text, Reason: text, Link: text, Where: text, Expires: text, Soon: true}},
	}
	for _, status := range result.Statuses {
		run.Tests = append(run.Tests, result.Result{
			Test:   result.Test{ID: text, Suite: text, Name: text, File: text, Line: 1, Repro: text},
			Status: status, Message: text, Diagnosis: text, Cause: text, Warnings: []string{text}, Log: log, Findings: findings,
			Attempts: []result.Attempt{{Status: status, Start: start, GPUs: []string{text}}},
		})
	}
	return run
}

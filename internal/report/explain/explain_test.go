package explain

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/cordon-ci/cordon/internal/report/explain/explaintest"
	"github.com/cordon-ci/cordon/internal/result"
)

func TestReadable(t *testing.T) {
	for in, want := range map[string]string{
		"\x1b[1;31mred\x1b[0m\r\n\tnext\n\n":   "red\n\tnext",
		"\x1b]8;;http://a\x1b\\link\x1b]8;;\a": "link",
		"10%\r20%":                             "10%\n20%",
		"\x00\xff\x1bc\u009b\uffff é \ufffd":   `\x00\xff\x1bc\u009b\uffff é ` + "\ufffd",
		"lib.so(_ZN4demo6BufferD2Ev+0x2c)":     "lib.so(demo::Buffer::~Buffer()+0x2c)",
		"AXIS_Z1x and _Zebra":                  "AXIS_Z1x and _Zebra",
	} {
		if got := Readable(in); got != want {
			t.Errorf("Readable(%q) = %q, want %q", in, got, want)
		}
	}
}

func TestFailure(t *testing.T) {
	r := &explaintest.Mixed(t, 9).Tests[0]
	r.Findings = append(r.Findings,
		result.Finding{Kind: "race", Kernel: "sum", Race: []result.Access{{Direction: "write", Frame: result.Frame{Func: "sum"}}}},
		result.Finding{Kind: "leak", SuppressedBy: "pool"})
	r.Warnings = []string{"slow"}
	r.Repeats = &result.Repeats{Runs: 30, Failures: 1}
	r.Attempts = []result.Attempt{{Status: result.Passed, Log: explaintest.Log(t, "fine")}, {Status: result.Failed, Log: r.Log}}
	const want = `Under memcheck: invalid-write in demo::color at graph.cu:12

memcheck: invalid-write in demo::color at graph.cu:12 (6 reports, new)
    /repo/src/graph.cu:12
    > colors[row + 1] = next;
    Invalid __global__ write of size 4 bytes
    by thread (250,0,0) in block (0,0,0)
    Access to 0x7fa7e48003e8 is out of bounds
    device stack:
      demo::color(int *) at /repo/src/graph.cu:12
    host stack:
      Graph_Color_Test::TestBody() at /repo/test/graph_test.cu:44
      (2 system frames hidden)

race in sum
    write in sum
    To see the kernel's file and line, build it with -lineinfo.

an illegal memory access was encountered

leak (suppressed by pool)
warning: slow
failed 1 of 30 runs (3.33%)

----- output of failing attempt 2 -----
[ RUN      ] Graph.Case0
graph_test.cu:45: Failure
  Expected: cudaSuccess
[  FAILED  ] Graph.Case0

To reproduce:
  cordon run build/graph_test --filter Graph.Case0`
	if diff := cmp.Diff(want, Failure(r, Detail{Output: 1000}).String()); diff != "" {
		t.Error(diff)
	}
}

func TestFailureTextOutlivesItsLog(t *testing.T) {
	r := &explaintest.Mixed(t, 9).Tests[0]
	r.Log += ".removed"
	if got := Failure(r, Detail{Output: 1000}).String(); !strings.Contains(got, "Expected: cudaSuccess") || !strings.Contains(got, "is gone") {
		t.Errorf("got %s", got)
	}
}

func TestAMessageLeavesOutWhatItsLogShows(t *testing.T) {
	logs := []Log{{Text: "def test_a():\n>   get()\nE   Error: dead\n"}}
	for message, want := range map[string]string{
		"Error: dead\ndef test_a():\n>   get()":                         "Error: dead",
		"memcheck: a bug\nthe guard saw it\nError: dead\ndef test_a():": "memcheck: a bug\nthe guard saw it\nError: dead",
		"one\ntwo\nthree\nfour\nfive":                                   "one\ntwo\nthree\nfour\nfive",
	} {
		if got := Message(&result.Result{Message: message}, logs, 1000); got != want {
			t.Errorf("of %q it shows %q, want %q", message, got, want)
		}
	}
}

func TestALogShowsAnAssertOnceForAllItsThreads(t *testing.T) {
	assert := func(thread int, condition string) string {
		return fmt.Sprintf("k.cu:16: gather: block: [1,0,0], thread: [%d,0,0] Assertion `%s` failed.\n", thread, condition)
	}
	log := "again\nagain\n" + assert(0, "a") + assert(1, "a") + assert(2, "a") + assert(3, "b") + assert(4, "b") + "end\n" + assert(5, "b")
	want := "again\nagain\n" + assert(0, "a") + "[the same assertion failed in 2 more threads]\n" +
		assert(3, "b") + "[the same assertion failed in 1 more thread]\nend\n" + assert(5, "b")
	if got := ReadLog(explaintest.Log(t, log), 1000) + "\n"; got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestBatchLogIsShownOnlyForAFailure(t *testing.T) {
	r := &explaintest.Passing(1).Tests[0]
	r.Log = explaintest.Log(t, "everyone's output")
	r.Attempts[0].Changes, r.Attempts[0].Log = result.SetOf(result.Batch), r.Log
	if logs := Logs(r, 1000); logs != nil {
		t.Errorf("a pass shows %v", logs)
	}
	r.Status = result.Failed
	if logs := Logs(r, 1000); len(logs) != 1 || !strings.Contains(logs[0].Title, "shared") {
		t.Errorf("a failure shows %v", logs)
	}
}

func TestGroups(t *testing.T) {
	run := explaintest.Mixed(t, 11)
	run.Tests[0].Cause = ""
	explaintest.Fail(&run.Tests[9], "")
	explaintest.Fail(&run.Tests[10], "")
	run.Tests[10].Findings[0].SuppressedBy = "only-here"
	if groups := ByCause(run); len(groups) != 5 || len(groups[0].Tests) != 2 {
		t.Errorf("got %+v", groups)
	}
	if bugs := ByFinding(run); len(bugs) != 3 || len(bugs[0].Tests) != 2 || bugs[0].Count != 12 || bugs[0].Excused() {
		t.Errorf("got %+v", bugs)
	}
}

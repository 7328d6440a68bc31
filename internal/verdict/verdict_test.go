package verdict

import (
	"cmp"
	"flag"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/cordon-ci/cordon/internal/result"
)

func init() { _ = flag.Set("rapid.seed", "1") } // The command line may choose another.

var (
	overrun   = result.Finding{Tool: "memcheck", Kind: "invalid-write", Kernel: "k", Signature: "overrun", Fatal: true, Count: 1}
	leak      = result.Finding{Tool: "memcheck", Kind: "leak", Signature: "leak", Count: 1}
	noise     = result.Finding{Kind: "api-error", Signature: "noise", SuppressedBy: "noise", Count: 3}
	excused   = result.Finding{Kind: "invalid-read", Kernel: "vendor", Signature: "excused", Fatal: true, SuppressedBy: "vendor", Count: 1}
	probing   = result.Finding{Kind: "api-error", Error: "cudaErrorNoKernelImageForDevice", Signature: "probing", Count: 1}
	longCopy  = result.Finding{Kind: "api-error", API: "cudaMemcpyAsync", Error: "cudaErrorInvalidValue", Signature: "copy", Count: 1}
	unnoticed = result.Finding{Kind: "api-error", Error: "cudaErrorInvalidValue", Signature: "launch", Unnoticed: true, Count: 1}
	capturing = result.Finding{Kind: "api-error", Error: "cudaErrorStreamCaptureUnsupported", Signature: "capturing", Count: 1}
	findings  = map[string]result.Finding{
		"overrun": overrun, "leak": leak, "noise": noise, "excused": excused, "probing": probing, "unnoticed": unnoticed, "capturing": capturing,
		"long-copy": longCopy,
	}
)

// clock gives each attempt a start of its own.
var clock atomic.Int64

// attempt makes an attempt from its status and words for what else was seen.
func attempt(c result.Conditions, seen string) result.Attempt {
	words := strings.Fields(seen)
	a := result.Attempt{Conditions: c, Status: result.Status(words[0]), Message: words[0], Start: time.Unix(clock.Add(1), 0)}
	if a.Guard = a.Guard || slices.Contains(words, "guard"); a.Guard {
		a.GuardRecord = &result.GuardRecord{Loaded: true}
	}
	record := cmp.Or(a.GuardRecord, &result.GuardRecord{}) // of which nothing is kept without the guard
	for _, word := range words[1:] {
		switch word {
		case "guard":
		case "tool":
			a.PoolsOff = !c.KeepPools
		case "damage", "failed-launch":
			record.Trips = append(record.Trips, result.Trip{Kind: result.TripKind(word), Text: word})
		case "otherwise":
			a.Message += " otherwise"
		case "hindered":
			record.Hindered = true
		case "unloaded":
			record.Loaded = false
		case "guess":
			a.FastStart, a.OneStream = true, true
		case "streams":
			record.SeveralStreams = true
		case "batch":
			a.Batch, a.After = true, []string{"a", "b", "c"}
		case "fast":
			a.FastStart = true
		case "fault":
			a.Fault = "cudaErrorIllegalAddress"
		case "assert":
			a.Fault = result.AssertFault
		case "xid":
			a.Xids = []int{31}
		case "oom":
			a.OutOfMemory, a.Crowded = true, !a.Solo
		case "overflow":
			a.Overflow, a.Unchecked = true, "too many reports"
		case "unchecked":
			a.Unchecked = "no summary"
		case "void":
			a.Void = "the GPU was lost"
		default:
			a.Findings = append(a.Findings, findings[word])
		}
	}
	return a
}

func skipVendor(found []result.Finding) []string {
	if slices.ContainsFunc(found, func(f result.Finding) bool { return f.Kernel == excused.Kernel }) {
		return []string{excused.Kernel}
	}
	return nil
}

func TestDecide(t *testing.T) {
	retry, diagnose := Policy{Retries: 2}, Policy{Diagnose: true, FaultTool: "memcheck"}
	for _, c := range []struct {
		policy Policy
		story  string // each attempt that Decide must ask for, and how it goes
		status result.Status
		says   string
	}{
		{retry, "first: passed noise", result.Passed, ""},
		{retry, "first: skipped unchecked", result.Skipped, ""},
		{retry, "first: timeout, retry: passed", result.Flaky, "timed out once"},
		{retry, "first: failed, retry: failed, retry: crashed", result.Crashed, ""},
		{retry, "first: passed leak", result.Failed, "memcheck: leak"},
		{retry, "first: failed, retry: passed fault", result.Failed, "never checked for"},
		{retry, "first: passed assert", result.Passed, "a device assert fired"},
		{Policy{ExpectFault: true}, "first: passed fault xid", result.Passed, ""},
		{Policy{}, "first: passed unchecked", result.Error, "not checked: no summary"},
		{Policy{}, "first: passed overflow, confirm: passed", result.Passed, ""},
		{Policy{}, "first: passed excused", result.Error, "use action: skip-kernel"},
		{Policy{}, "first: passed excused xid", result.Error, "use action: skip-kernel"},
		{Policy{SkipKernels: skipVendor}, "first: failed excused, confirm: passed", result.Passed, ""},
		{Policy{SkipKernels: skipVendor}, "first: failed excused, confirm: failed excused", result.Error, "even with its kernel skipped"},
		{Policy{}, "first: passed xid, confirm: passed", result.Passed, ""},
		{Policy{}, "first: passed xid, confirm: passed xid", result.Failed, "alone on its GPU"},
		{Policy{}, "first: failed oom, confirm: passed", result.Passed, "beside other tests"},
		{Policy{}, "first: timeout fast, confirm: passed", result.Flaky, "--fast-start"},
		{Policy{}, "first: failed void, confirm: passed", result.Passed, ""},
		{Policy{}, "first: failed void, confirm: failed void, confirm: failed void", result.Error, "could not be judged in 3 attempts"},
		{Policy{}, "first: failed batch, confirm: failed", result.Failed, ""},
		{Policy{}, "first: failed batch, confirm: skipped", result.Failed, "it failed in a batch, and that failure counts"},
		{Policy{}, "first: failed batch oom, confirm: skipped", result.Skipped, ""},
		{Policy{}, "first: failed batch, confirm: passed, probe: failed, probe: passed, probe: failed", result.Passed, "in one process after b"},
		{Policy{}, "first: failed batch, confirm: passed, probe: passed, probe: passed, probe: passed", result.Flaky, "in a batch"},
		{diagnose, "first: failed", result.Failed, ""},
		{diagnose, "first: crashed, diagnose: failed overrun", result.Crashed, "invalid-write in k, found by"},
		{diagnose, "first: crashed, diagnose: crashed leak", result.Crashed, "look in the host code"},
		{diagnose, "first: failed fault, diagnose: error unchecked, diagnose: passed", result.Failed, "did not happen again"},
	} {
		t.Run(c.story, func(t *testing.T) {
			tell(t, c.policy, c.story, c.status, c.says)
		})
	}
}

// tell answers each attempt that Decide asks for as the story says, and checks
// the verdict. A step names the attempt's purpose, or its tool.
func tell(t *testing.T, p Policy, story string, status result.Status, words string) result.Result {
	r, next := Decide(p, nil)
	for step := range strings.SplitSeq(story, ", ") {
		purpose, seen, _ := strings.Cut(step, ": ")
		if next == nil || string(next.Purpose) != purpose && next.Tool != purpose {
			t.Fatalf("asked for %+v, want %s", next, purpose)
		}
		r, next = Decide(p, append(r.Attempts, attempt(*next, seen)))
	}
	says := r.Message + r.Diagnosis + strings.Join(r.Warnings, "")
	if next != nil || r.Status != status || !strings.Contains(says, words) {
		t.Errorf("got %s %q, then %+v; want %s %q", r.Status, says, next, status, words)
	}
	return r
}

// play answers each attempt that Decide asks for, and gives check the verdict
// after each. It fails if the attempts don't end in a verdict. A test soon
// settles into one way of behaving, since only that can show a loop.
func play(t *rapid.T, check func(Policy, result.Result)) {
	const enough = 40 // several times the longest sensible story
	p := Policy{
		Retries: rapid.IntRange(0, 3).Draw(t, "retries"), ExpectFault: rapid.Bool().Draw(t, "expect-fault"),
		Diagnose: rapid.Bool().Draw(t, "diagnose"), FaultTool: rapid.SampledFrom([]string{"", "memcheck"}).Draw(t, "tool"),
	}
	if rapid.Bool().Draw(t, "skip-kernel") {
		p.SkipKernels = skipVendor
	}
	status := rapid.SampledFrom(strings.Fields("passed failed crashed timeout error skipped xfailed notrun"))
	sign := rapid.SampledFrom(strings.Fields("xid fault excused assert oom overflow unchecked void overrun leak noise damage failed-launch hindered streams"))
	story := rapid.SliceOfN(rapid.Custom(func(t *rapid.T) string {
		return status.Draw(t, "status") + " " + strings.Join(rapid.SliceOfN(sign, 0, 3).Draw(t, "signs"), " ")
	}), 1, 6).Draw(t, "story")
	mode := rapid.SampledFrom([]string{"", " batch", " fast", " batch fast", " guard", " guard guess", " guard batch"}).Draw(t, "mode")

	tool := rapid.SampledFrom([]string{"", " tool"}).Draw(t, "under a tool")

	r, next := Decide(p, nil)
	for i := 0; next != nil; i, mode = i+1, "" {
		if i == enough {
			t.Fatalf("after %d attempts it asks for %+v", i, next)
		}
		a := attempt(*next, story[min(i, len(story)-1)]+mode+tool)
		if a.Batch {
			a.Findings = nil // no one test owns them
		}
		r, next = Decide(p, append(r.Attempts, a))
		check(p, r)
	}
	if r.Status == result.NotRun {
		t.Fatalf("it asks for nothing more, and has no verdict: %s", r.Message)
	}
}

// often checks a property on many stories, since most end at the first attempt.
func often(t *testing.T, check func(*rapid.T, Policy, result.Result)) {
	rapid.Check(t, func(t *rapid.T) {
		for range 30 {
			play(t, func(p Policy, r result.Result) { check(t, p, r) })
		}
	})
}

func TestEvidenceIsNeverErased(t *testing.T) {
	often(t, func(t *rapid.T, p Policy, r result.Result) {
		for _, a := range r.Attempts {
			if a.Batch || a.Void != "" || a.Purpose == result.Diagnose {
				continue // a batch's evidence is a PossibleIncident
			}
			meant := p.ExpectFault || a.Fault == result.AssertFault || excusedFatal(a) != nil
			fault := a.Fault != "" && !meant && a.Status != result.NotRun
			if a.Guard || a.Purpose == result.Judge {
				// Only a pass without the guard can lay that to the guard.
				if r.Status.Ran() && !r.Status.Red() && brokeMemory(a) && fault && r.Guard != result.GuardLeftAlone && r.Guard != result.GuardExcused {
					t.Fatalf("%s (%s) in spite of %+v", r.Status, r.Guard, a)
				}
			} else if (fault || len(result.Open(a.Findings)) > 0) && !r.Status.Red() {
				t.Fatalf("%s in spite of %+v", r.Status, a)
			}
		}
	})
}

func TestAPassNeedsAnAttemptThatPassed(t *testing.T) {
	often(t, func(t *rapid.T, _ Policy, r result.Result) {
		clean := func(a result.Attempt) bool { return a.Status == result.Passed && !a.Red() && a.Unchecked+a.Void == "" }
		if r.Status == result.Passed && !slices.ContainsFunc(r.Attempts, clean) {
			t.Fatalf("passed on %+v", r.Attempts)
		}
	})
}

func TestADiagnosisNeverChangesTheStatus(t *testing.T) {
	often(t, func(t *rapid.T, p Policy, r result.Result) {
		p.Diagnose = false
		trials := slices.DeleteFunc(slices.Clone(r.Attempts), func(a result.Attempt) bool { return a.Purpose == result.Diagnose })
		if without, _ := Decide(p, trials); without.Status != r.Status {
			t.Fatalf("%s with a diagnosis, and %s without", r.Status, without.Status)
		}
	})
}

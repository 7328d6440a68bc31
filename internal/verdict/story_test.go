package verdict_test

import (
	"cmp"
	"slices"
	"strings"
	"testing"

	"github.com/cordon-ci/cordon/internal/check/checkers"
	"github.com/cordon-ci/cordon/internal/result"
	"github.com/cordon-ci/cordon/internal/verdict"
)

var findings = map[string]result.Finding{
	"overrun":   {Tool: "memcheck", Kind: "invalid-write", Kernel: "k", Signature: "overrun", Fatal: true, Count: 1},
	"leak":      {Tool: "memcheck", Kind: "leak", Signature: "leak", Count: 1},
	"noise":     {Kind: "api-error", Error: "cudaErrorInvalidDevice", Signature: "noise", SuppressedBy: "noise", Count: 3},
	"excused":   {Kind: "invalid-read", Kernel: "vendor", Signature: "excused", Fatal: true, SuppressedBy: "vendor", Count: 1},
	"probing":   {Kind: "api-error", Error: "cudaErrorNoKernelImageForDevice", Signature: "probing", Count: 1},
	"long-copy": {Kind: "api-error", API: "cudaMemcpyAsync", Error: "cudaErrorInvalidValue", Signature: "copy", Count: 1},
	"unnoticed": {Kind: "api-error", Error: "cudaErrorInvalidValue", Signature: "launch", Unnoticed: true, Count: 1},
	"capturing": {Kind: "api-error", Error: "cudaErrorStreamCaptureUnsupported", Signature: "capturing", Count: 1},
}

// setUps are the words for the conditions of a first attempt.
var setUps = map[string]result.Conditions{
	"gpu":    {Changes: result.SetOf(result.SharedGPU, result.GPUsByUUID)},
	"guard":  {Changes: result.SetOf("guard", result.PoolsOff)},
	"guess":  {Changes: result.SetOf(result.GuessedOneStream)},
	"tool":   {Changes: result.SetOf(result.PoolsOff)},
	"batch":  {Changes: result.SetOf(result.Batch), Only: []string{"a", "b", "c"}},
	"fast":   {Changes: result.SetOf(result.FastStart)},
	"entry":  {Changes: result.SetOf(result.SharedFolder)},
	"file":   {Needs: result.SetOf(result.NeedsFile)},
	"apart":  {Needs: result.SetOf(result.NeedsFile), Changes: result.SetOf(result.Apart)},
	"pooled": {Needs: result.SetOf(result.NeedsPools, result.NeedsGPUNumbers)},
}

func first(words string) result.Conditions {
	c := result.Conditions{Purpose: result.First}
	for word := range strings.FieldsSeq(words) {
		c.Needs, c.Changes = c.Needs.With(setUps[word].Needs...), c.Changes.With(setUps[word].Changes...)
		c.Only = append(c.Only, setUps[word].Only...)
	}
	return c
}

// attempt makes an attempt from its status and words for what else was seen. It leaves out
// what can't be seen under its conditions.
func attempt(c result.Conditions, seen string) result.Attempt {
	words := strings.Fields(seen)
	a := result.Attempt{Conditions: c, Status: result.Status(words[0]), Message: words[0]}
	if c.Changes.Has("guard") {
		a.Screening = &result.Screening{Loaded: true}
	}
	screening, crowded := cmp.Or(a.Screening, &result.Screening{}), c.Changes.Has(result.SharedGPU)
	for _, word := range words[1:] {
		switch word {
		case "damage", "failed-launch", "misaligned":
			screening.Trips = append(screening.Trips, result.Trip{Kind: result.TripKind(word), Text: word})
		case "otherwise":
			a.Message += " otherwise"
		case "hindered":
			screening.Hindered = true
		case "unfaithful":
			screening.Unfaithful = result.SetOf("a free did not wait")
		case "unloaded":
			screening.Loaded = false
		case "streams":
			screening.SeveralStreams = true
		case "two-streams":
			a.Streams = &result.StreamWork{Operations: []int{2, 1}}
		case "pinned":
			a.Streams = &result.StreamWork{Operations: []int{1}, HostAccess: true}
		case "blind":
			a.BlindStatistics = []string{"memory_allocated"}
		case "fault":
			a.Fault = "cudaErrorIllegalAddress"
		case "assert":
			a.Fault = result.AssertFault
		case "xid":
			a.Xids = []int{31}
		case "says-assert":
			a.Xids, a.PrintedFault = []int{result.AssertXid}, result.AssertFault
		case "mps":
			a.Signs.Put(result.SharedFaults, crowded)
		case "oom":
			a.Complaints = a.Complaints.With(result.OutOfMemory)
			a.Signs.Put(result.Crowded, crowded)
		case "full", "half-full":
			if crowded {
				a.Neighbours = &result.HeldMemory{Held: map[string]int64{"full": 90, "half-full": 50}[word], Of: 100}
			}
		case "large":
			a.PeakMemory = 60
		case "number":
			a.Complaints = a.Complaints.With(result.WantsGPUNumber)
		case "writes":
			a.Signs = a.Signs.With(result.FolderChanged)
			a.Signs.Put(result.CrowdedFolder, c.Changes.Has(result.SharedFolder))
		case "port-taken":
			a.Complaints, a.Signs = a.Complaints.With(result.PortTaken), a.Signs.With(result.CrowdedFolder)
		case "listens":
			a.Signs = a.Signs.With(result.HeldPort)
		case "unmet":
			a.Risk = result.UnmetDependency
		case "overflow":
			a.Signs, a.Unchecked = a.Signs.With(result.Overflow), "too many reports"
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
	if slices.ContainsFunc(found, func(f result.Finding) bool { return f.Kernel == "vendor" }) {
		return []string{"vendor"}
	}
	return nil
}

// inTurns is how a test ends the proof that a change makes it fail.
const inTurns = ", recur: failed, confirm: passed, confirm: passed, recur: failed"

// tell answers each attempt that Decide asks for as the story says, and checks the verdict.
// The first step names the conditions. Each later one names the attempt's purpose or
// its tool, and may add changes that it must have (+) or lack (-).
func tell(t *testing.T, p verdict.Policy, story string, status result.Status, words string) result.Result {
	t.Helper()
	p.Changes = checkers.All.Changes()
	var r result.Result
	var next *result.Conditions
	for i, step := range strings.Split(story, ", ") {
		wanted, seen, _ := strings.Cut(step, ": ")
		if i == 0 {
			next = new(first(wanted))
		} else if next == nil || !fits(*next, wanted) {
			t.Fatalf("as attempt %d it asks for %+v, want %s", i+1, next, wanted)
		}
		r, next = verdict.Decide(p, append(r.Attempts, attempt(*next, seen)))
	}
	says := r.Message + r.Diagnosis + strings.Join(r.Warnings, "")
	if next != nil || r.Status != status || !strings.Contains(says, words) {
		t.Errorf("got %s %q, then %+v; want %s %q", r.Status, says, next, status, words)
	}
	return r
}

func fits(c result.Conditions, wanted string) bool {
	has := func(name string) bool {
		return c.Changes.Has(result.Change(name)) || c.Needs.Has(result.Need(name)) || c.Options.Has(result.Option(name))
	}
	return !slices.ContainsFunc(strings.Fields(wanted), func(word string) bool {
		if word[0] == '+' || word[0] == '-' {
			return has(word[1:]) != (word[0] == '+')
		}
		return word != string(c.Purpose) && word != c.ToolName
	})
}

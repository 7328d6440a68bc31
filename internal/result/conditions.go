package result

import (
	"cmp"
	"slices"
)

// Conditions are how an attempt is made, beyond what the plan says of its test.
type Conditions struct {
	Purpose Purpose     `json:"purpose"`
	Needs   Set[Need]   `json:"-"` // every later attempt keeps these
	Changes Set[Change] `json:"-"` // a later attempt may go without these
	Tool                // a later attempt may swap this
	// Only holds the parts of a change that are to blame if the attempt fails. For a batch,
	// those are the ids of the tests before this one. A probe runs with just these.
	Only []string `json:"after,omitempty"`
}

// Purpose says why an attempt was made.
type Purpose string

// The purposes.
const (
	First    Purpose = "first"    // also each copy under --repeat
	Retry    Purpose = "retry"    // after a failure, under --retries
	Provoke  Purpose = "provoke"  // after a pass, with a change that may bring a bug to light
	Confirm  Purpose = "confirm"  // without a change that may have decided an earlier attempt
	Recur    Purpose = "recur"    // with that change again, to see whether the failure recurs
	Inspect  Purpose = "judge"    // under a tool, to find a bug that a change brought to light
	Probe    Purpose = "probe"    // with a part of that change, to find which is to blame
	Diagnose Purpose = "diagnose" // to name the kernel behind a fault
	Sanitize Purpose = "sanitize" // under a tool, to check the kernels that it launches
)

// Need is something that a test is known to require.
type Need string

// The needs.
const (
	NeedsFile       Need = "file"        // the earlier tests of its file
	NeedsSuite      Need = "suite"       // the earlier tests of its whole suite
	NeedsGPUNumbers Need = "gpu_numbers" // numbers in CUDA_VISIBLE_DEVICES
	NeedsPools      Need = "keep_pools"  // its memory pools
	NeedsNewProcess Need = "afresh"      // a process that is not forked from a parent
)

// Change is something that cordon imposes on a test, to save time or to see more.
type Change string

// The changes that cordon's core makes. A checker may bring more.
const (
	Batch            Change = "batch"      // unrelated tests run before it in its process
	Apart            Change = "apart"      // it runs without an earlier test that it needs
	SharedGPU        Change = "shared_gpu" // other tests may be on its GPU
	SharedFolder     Change = "shared_dir" // other cases of its ctest entry may run beside it
	GPUsByUUID       Change = "gpu_uuids"  // CUDA_VISIBLE_DEVICES holds UUIDs
	FastStart        Change = "fast_start" // it has one connection to the GPU, as the user asked or as its one stream allows
	GuessedOneStream Change = "one_stream" // the same, on the guess that it uses one stream
	PoolsOff         Change = "pools_off"  // its memory pools are switched off
	Recorded         Change = "recorded"   // cordon's library is preloaded just to record its launches
)

// Tool says what watches an attempt. The zero Tool is the test's own, if it has one.
type Tool struct {
	ToolName    string      `json:"tool,omitempty"`
	Options     Set[Option] `json:"-"`
	SkipKernels []string    `json:"skip_kernels,omitempty"` // left uninstrumented, as rules ask
	ToolArgs    []string    `json:"tool_args,omitempty"`    // that an override gives the test's own tool
}

// Option is a way to set a tool.
type Option string

// The options.
const (
	Blocking   Option = "blocking"    // each launch waits for its kernel. This takes the place of a tool
	AllReports Option = "all_reports" // the print limit is raised
	Muted      Option = "muted"       // the checks that replace the exit code are off
)

// ToolFor returns the name of the tool that an attempt at t runs under, if any.
func (c Conditions) ToolFor(t Test) string {
	if c.Options.Has(Blocking) {
		return ""
	}
	return cmp.Or(c.ToolName, t.Tool)
}

// HasOwnTool reports whether the attempt runs under whatever the user chose for
// its test, and so can show that the test passes.
func (c Conditions) HasOwnTool() bool { return c.ToolName == "" && !c.Options.Has(Blocking) }

// FollowsOthers reports whether the test is meant to run after earlier ones, in their process.
func (c Conditions) FollowsOthers() bool { return c.Needs.Has(NeedsFile, NeedsSuite) }

// OneConnection reports whether the process has a single connection to the GPU.
func (c Conditions) OneConnection() bool { return c.Changes.Has(FastStart, GuessedOneStream) }

// SameSetUp reports whether two attempts have the same changes and the same tool.
func (c Conditions) SameSetUp(other Conditions) bool {
	return slices.Equal(c.Changes, other.Changes) && c.ToolName == other.ToolName &&
		slices.Equal(c.Options, other.Options) && slices.Equal(c.SkipKernels, other.SkipKernels)
}

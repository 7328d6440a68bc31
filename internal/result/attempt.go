package result

import (
	"cmp"
	"slices"
	"time"
)

// Purpose says why an attempt was made.
type Purpose string

// The purposes.
const (
	First    Purpose = "first"    // also each copy under --repeat
	Retry    Purpose = "retry"    // after a failure, under --retries
	Confirm  Purpose = "confirm"  // again, without a condition that cast doubt on the last attempt
	Probe    Purpose = "probe"    // after some other tests, to find the one that pollutes it
	Diagnose Purpose = "diagnose" // to name the kernel behind a fault
	Judge    Purpose = "judge"    // under a tool, to judge what happened under the guard
	Recur    Purpose = "recur"    // under the guard or with pools off again, to see whether a failure recurs
)

// Conditions are how an attempt is made, beyond what the plan says of its test.
type Conditions struct {
	Purpose     Purpose  `json:"purpose"`
	Tool        string   `json:"tool,omitempty"`         // the tool that it runs under, if that is not its test's own
	Batch       bool     `json:"batch,omitempty"`        // in one process with other tests
	File        bool     `json:"file,omitempty"`         // those of its file, under --isolate file
	Apart       bool     `json:"apart,omitempty"`        // without some earlier test of the file that it shares
	Alike       bool     `json:"alike,omitempty"`        // with only tests that failed as it did, one of them alone too
	After       []string `json:"after,omitempty"`        // ids of the tests before it in that process, if one may be a polluter
	Solo        bool     `json:"solo,omitempty"`         // no other test on its GPU
	OwnFolder   bool     `json:"own_folder,omitempty"`   // no other process of its ctest entry beside it
	Afresh      bool     `json:"afresh,omitempty"`       // not forked
	FastStart   bool     `json:"fast_start,omitempty"`   // with fewer device connections
	Guard       bool     `json:"guard,omitempty"`        // under the guard
	OneStream   bool     `json:"one_stream,omitempty"`   // with the fast start unasked, on the guess that it uses one stream
	GPUNumbers  bool     `json:"gpu_numbers,omitempty"`  // with numbers in CUDA_VISIBLE_DEVICES, and not UUIDs
	KeepPools   bool     `json:"keep_pools,omitempty"`   // with memory pools on, though its tool would have them off
	Blocking    bool     `json:"blocking,omitempty"`     // with CUDA_LAUNCH_BLOCKING=1
	AllReports  bool     `json:"all_reports,omitempty"`  // with the sanitizer's print limit raised
	Muted       bool     `json:"muted,omitempty"`        // without the checks that replace its exit code
	SkipKernels []string `json:"skip_kernels,omitempty"` // left uninstrumented, as rules ask
	ToolArgs    []string `json:"tool_args,omitempty"`    // that an override gives its test's own tool
}

// ToolFor returns the tool that an attempt at t runs under, if any. Blocking
// launches take the place of one.
func (c Conditions) ToolFor(t Test) string {
	if c.Blocking {
		return ""
	}
	return cmp.Or(c.Tool, t.Tool)
}

// Attempt is one execution of a test and what was seen of it.
type Attempt struct {
	Conditions
	Status   Status    `json:"status"` // the test's own outcome: findings and Xids are not yet counted in
	Message  string    `json:"message,omitempty"`
	Warnings []string  `json:"warnings,omitempty"`
	Signal   int       `json:"signal,omitempty"` // that ended its process
	Start    time.Time `json:"start"`
	Duration Seconds   `json:"duration_s"`
	Startup  Seconds   `json:"startup_s,omitempty"` // the part of Duration spent outside the test's body
	Slot     int       `json:"slot"`
	GPUs     []string  `json:"gpus,omitempty"`  // UUIDs
	Log      string    `json:"log,omitempty"`   // of ranks, that of the one which decided Status
	Ranks    []Rank    `json:"ranks,omitempty"` // in order, if a launcher started it
	// LauncherLog is what that launcher printed itself. It is Log too, if no rank is at fault.
	LauncherLog string `json:"launcher_log,omitempty"`
	Details

	Findings  []Finding `json:"findings,omitempty"`
	Unchecked string    `json:"unchecked,omitempty"` // why the sanitizer's report can't clear the test
	Overflow  bool      `json:"overflow,omitempty"`  // the reason is the print limit
	// OwnFailure is set beside findings if the framework recorded a failure of the
	// test, so that it would have failed whatever its exit code.
	OwnFailure bool `json:"own_failure,omitempty"`

	GuardRecord *GuardRecord `json:"guard_record,omitempty"`
	PoolsOff    bool         `json:"pools_off,omitempty"` // cordon switched its memory pools off

	// Fault names the CUDA error that killed its context, as the driver told cordon.
	Fault string `json:"fault,omitempty"`
	// PrintedFault names a fatal CUDA error that a failing test's output mentions.
	// It may suggest a rerun or word a message, and never decides a status.
	PrintedFault string `json:"printed_fault,omitempty"`

	Xids           []int `json:"xids,omitempty"`           // raised on its GPU while it ran, by anyone
	Crowded        bool  `json:"crowded,omitempty"`        // other tests were on its GPU
	SharedFaults   bool  `json:"shared_faults,omitempty"`  // and under MPS, so that a fault may be theirs
	SharedFolder   bool  `json:"shared_folder,omitempty"`  // other processes of its ctest entry ran beside it
	FolderChanged  bool  `json:"folder_changed,omitempty"` // a file in its working folder changed while it or they ran
	PortTaken      bool  `json:"port_taken,omitempty"`     // it complained that an address was in use
	OutOfMemory    bool  `json:"out_of_memory,omitempty"`
	WantsGPUNumber bool  `json:"wants_gpu_number,omitempty"` // it complained that a GPU's UUID is no number
	PeakMemory     int64 `json:"peak_gpu_bytes,omitempty"`
	// UnstableID is set if its id may stand for another test, or for none, in the
	// next process. That could hide a failure, and one of its warnings says so.
	UnstableID bool `json:"unstable_id,omitempty"`
	// Risk is that of a warning that its framework gave, if that could hide a failure.
	Risk Risk `json:"risk,omitempty"`
	// Void says why the attempt tells nothing of the test, such as a lost GPU.
	Void string `json:"void,omitempty"`
}

// Red reports whether the attempt failed, by its own outcome or by a finding.
func (a Attempt) Red() bool {
	return a.Status.Red() || len(Open(a.Findings)) > 0
}

// NamesKernel reports whether a finding lays a fault to one of the test's kernels.
func (a Attempt) NamesKernel() bool {
	return slices.ContainsFunc(a.Findings, func(f Finding) bool { return f.Kernel != "" })
}

// KilledContext reports whether the attempt shows a fault, after which nothing in
// its process could use the GPU.
func (a Attempt) KilledContext() bool {
	return a.Fault != "" || slices.ContainsFunc(a.Findings, func(f Finding) bool { return f.Fatal })
}

// Counts reports whether the attempt is a try at passing its test, and not made
// to find out about another.
func (a Attempt) Counts() bool {
	return a.Void == "" && !slices.Contains([]Purpose{Probe, Diagnose, Judge, Recur}, a.Purpose)
}

// Failures returns the attempts at a verdict that ran to an end, and failed or
// tripped the guard.
func Failures(attempts []Attempt) (failures []Attempt) {
	for _, a := range attempts {
		if (a.Status.Red() || len(a.Trips()) > 0) && a.Counts() {
			failures = append(failures, a)
		}
	}
	return failures
}

// A device assert, which tests provoke on purpose, is the one fault that does
// not fail a test that passes.
const (
	AssertFault = "cudaErrorAssert"
	AssertXid   = 43
)

// FaultXid returns an Xid that the attempt saw, other than an assert's, or 0.
func (a Attempt) FaultXid() int {
	for _, xid := range a.Xids {
		if xid != AssertXid {
			return xid
		}
	}
	return 0
}

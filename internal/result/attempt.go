package result

import (
	"slices"
	"time"
)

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

	Findings  []Finding   `json:"findings,omitempty"`
	Unchecked string      `json:"unchecked,omitempty"` // why its tool's report can't clear the test
	Screening *Screening  `json:"guard_record,omitempty"`
	Streams   *StreamWork `json:"streams,omitempty"`
	Recording *Recording  `json:"-"` // its result keeps the sum of these

	// Fault names the CUDA error that killed its context, as the driver told cordon.
	Fault      string    `json:"fault,omitempty"`
	Xids       []int     `json:"xids,omitempty"` // raised on its GPU while it ran, by anyone
	Signs      Set[Sign] `json:"-"`
	PeakMemory int64     `json:"peak_gpu_bytes,omitempty"`
	// Neighbours is what other tests held of its GPU's memory. It is kept only if
	// the test did not pass.
	Neighbours *HeldMemory `json:"neighbours,omitempty"`

	// What a failing test printed may suggest a rerun or word a message. It is never evidence.
	Complaints   Set[Complaint] `json:"-"`
	PrintedFault string         `json:"printed_fault,omitempty"` // a fatal CUDA error, by name

	// EndFailure is what failed as its process ended. If that was shared, it is in no test's status.
	EndFailure string `json:"end_failure,omitempty"`
	// Risk is that of a warning that its framework gave, if that could hide a failure.
	Risk Risk `json:"risk,omitempty"`
	// Void says why the attempt tells nothing of the test, such as a lost GPU.
	Void string `json:"void,omitempty"`
}

// Sign is something that cordon observed of an attempt.
type Sign string

// The signs.
const (
	SharedProcess Sign = "shared_process" // other tests ran in its process
	Crowded       Sign = "crowded"        // other tests were on its GPU
	SharedFaults  Sign = "shared_faults"  // and under MPS, so that a fault may be theirs
	RefusedMemory Sign = "refused_memory" // the driver had no memory left for it
	CrowdedFolder Sign = "shared_folder"  // other cases of its ctest entry ran beside it
	FolderChanged Sign = "folder_changed" // a file in its working folder changed while it or they ran
	HeldPort      Sign = "held_port"      // it had a port open, when none of them ran
	Overflow      Sign = "overflow"       // its tool reached the print limit
	// OwnFailure stands beside findings if the framework recorded a failure of the
	// test, so that it would have failed whatever its exit code.
	OwnFailure Sign = "own_failure"
	// ChangingID means that its id may stand for another test, or for none, in the
	// next process. That could hide a failure, and one of its warnings says so.
	ChangingID Sign = "unstable_id"
)

// Complaint is a kind of trouble that a failing test's output speaks of.
type Complaint string

// The complaints.
const (
	OutOfMemory    Complaint = "out_of_memory"
	PortTaken      Complaint = "port_taken"
	WantsGPUNumber Complaint = "wants_gpu_number" // a GPU's UUID is no number
)

// HeldMemory is a part of one GPU's memory, in bytes.
type HeldMemory struct {
	Held int64 `json:"held_bytes"`
	Of   int64 `json:"of_bytes"` // what the GPU has for the run's tests
}

// Share returns the part of the GPU that is taken once some more bytes are.
func (m *HeldMemory) Share(more int64) float64 {
	if m == nil || m.Of <= 0 {
		return 0
	}
	return float64(m.Held+more) / float64(m.Of)
}

// Red reports whether the attempt failed, by its own outcome or by a finding.
func (a Attempt) Red() bool {
	return a.Status.Red() || len(Open(a.Findings)) > 0
}

// Shared reports whether other tests ran in the attempt's process. What a tool or
// the driver saw there may be any one's doing.
func (a Attempt) Shared() bool { return a.Signs.Has(SharedProcess) || a.Changes.Has(Batch) }

// AloneOnGPU reports whether no other test could use the attempt's GPU.
func (a Attempt) AloneOnGPU() bool { return !a.Changes.Has(SharedGPU) && !a.Signs.Has(Crowded) }

// NamesKernel reports whether a finding lays a fault to one of the test's kernels.
func (a Attempt) NamesKernel() bool {
	return slices.ContainsFunc(a.Findings, func(f Finding) bool { return f.Kernel != "" })
}

// KilledContext reports whether the attempt shows a fault, after which nothing in
// its process could use the GPU.
func (a Attempt) KilledContext() bool {
	return a.Fault != "" || a.Tripped(TripFault, TripMisaligned) || slices.ContainsFunc(a.Findings, func(f Finding) bool { return f.Fatal })
}

// KnownFaultless reports whether a screen watched the attempt's GPU work to its end, and
// saw nothing wrong. That outweighs an Xid, and anything that a test prints.
func (a Attempt) KnownFaultless() bool {
	return a.Screening != nil && a.Screening.Synchronised && a.Fault == "" && len(a.Trips()) == 0
}

// Counts reports whether the attempt is a try at passing its test, and not made
// to find out about another.
func (a Attempt) Counts() bool {
	return a.Void == "" && !slices.Contains([]Purpose{Recur, Inspect, Probe, Diagnose, Sanitize}, a.Purpose)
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

package guard

import "fmt"

// A Record is what the guard saw in all the processes of an attempt.
type Record struct {
	// Loaded says that the library was loaded into some process. If a script
	// starts the test, that may have been only the shell: see Processes.
	Loaded bool
	// Processes counts those that were seen to use the GPU.
	Processes int
	// NoExitCheck counts those among them that ended without the exit check:
	// by a signal, by exec, by a bare system call as Go programs do, during a
	// capture, or with a kernel that ran on for 10 seconds.
	NoExitCheck int

	Guarded   int
	Unguarded map[Reason]int
	// Of the guarded allocations that were freed, some were unmapped, so that a
	// later use faults. Others, beyond a budget of time, were recycled.
	Unmapped, Recycled int

	// Trips has each process's first fault, and its first few of the other kinds.
	Trips []Trip

	// SeveralStreams says that work went to more than one stream, to a graph, or
	// came from more than one process. If not, one device connection was enough.
	SeveralStreams bool
	// IPCRefused says that the test asked to share a guarded allocation with
	// another process, which can't be done. The test has to run unguarded.
	IPCRefused bool
	// OutOfMemory says that the driver lacked memory even after the guard had
	// given back all it could. The padding of live allocations may be to blame.
	OutOfMemory bool

	// Unfaithful has the ways in which the test may have fared better than
	// without the guard, so that it must pass a plain run too. Each completes
	// "under the guard, ...". They are sorted.
	Unfaithful []string
	// Filled has the mangled names of the kernels before which shared memory was
	// filled, sorted. Drivers older than CUDA 12.3 call every kernel "?".
	Filled []string
	// Pooled says that the test's arrays seem to live in one big allocation,
	// inside which the guard sees no overrun. It is a guess, from the test's copies.
	Pooled bool
	// poolSwitch is that of a library which was loaded when the guess was made.
	poolSwitch string
}

// PoolSwitch returns the variable or argument that switches off the pool which
// [Record.Pooled] speaks of, or "" if none is known.
func (r Record) PoolSwitch() string { return r.poolSwitch }

// A Reason says why memory was not guarded.
type Reason string

// The reasons.
const (
	Managed     Reason = "managed"      // it is managed memory
	Capture     Reason = "capture"      // a graph was being captured
	IPC         Reason = "ipc"          // the process had asked to share memory with another
	Pool        Reason = "pool"         // its pool is exportable, limited in size, or not of this device
	OwnMapping  Reason = "own-mapping"  // the program maps it itself, after cuMemCreate
	Cap         Reason = "cap"          // too many guarded allocations were live
	MemoryShort Reason = "memory-short" // the device had little memory free
	Unsupported Reason = "unsupported"  // the driver refused to map or fill it
	Pinned      Reason = "pinned"       // it is page-locked host memory
	Graph       Reason = "graph"        // it is a graph's allocation node
	Variable    Reason = "variable"     // it is a __device__ or __constant__ variable
	// DeepBinding counts processes, not allocations: those with a library that was
	// loaded with RTLD_DEEPBIND, whose calls go round the guard.
	DeepBinding Reason = "deep-binding"
)

// reasons is in the order of the library's record.h.
var reasons = [...]Reason{
	Managed, Capture, IPC, Pool, OwnMapping, Cap, MemoryShort, Unsupported, Pinned, Graph, Variable, DeepBinding,
}

// A Trip is a [Fault], [Damage] or a [FailedLaunch]. Its Kernel is a mangled
// name. That of a Fault or of Damage is known only with [Options.EachLaunch],
// and drivers older than CUDA 12.3 give none.
type Trip interface {
	fmt.Stringer
	trip()
}

// A Fault is an error that ended a context. Not every fault is the guard's
// doing: a device assert is one too.
type Fault struct {
	Error int // the driver's code
	// Unchecked says that the guard found it, as the process or the context
	// ended or after a launch, before any call had told the program.
	Unchecked bool
	Kernel    string
}

// The faults that a placement can bring about.
const (
	IllegalAddress    = 700
	MisalignedAddress = 716
)

// Damage is a write to an allocation's padding, or to the allocation after its free.
type Damage struct {
	Size   int64 // of the allocation
	Offset int64 // of the nearest damaged byte from its start
	Kernel string
	Freed  bool // the byte is inside the allocation
}

// A FailedLaunch is a kernel or graph that never ran. The guard can't tell
// whether the test noticed, or even meant it to fail.
type FailedLaunch struct {
	Error  int // the driver's code
	Kernel string
}

func (Fault) trip()        {}
func (Damage) trip()       {}
func (FailedLaunch) trip() {}

func (f Fault) String() string {
	what := fmt.Sprintf("a GPU fault (error %d)", f.Error)
	switch f.Error {
	case IllegalAddress:
		what = "an access to an illegal address"
	case MisalignedAddress:
		what = "an access to a misaligned address"
	}
	return what + naming(" in ", f.Kernel)
}

func (d Damage) String() string {
	allocation := "an allocation"
	if d.Freed {
		allocation = "a freed allocation"
	}
	return fmt.Sprintf("a write at offset %d of %s of %d bytes%s", d.Offset, allocation, d.Size, naming(" in ", d.Kernel))
}

func (l FailedLaunch) String() string {
	return fmt.Sprintf("a launch%s that failed with error %d", naming(" of ", l.Kernel), l.Error)
}

func naming(preposition, kernel string) string {
	if kernel == "" {
		return ""
	}
	return preposition + kernel
}

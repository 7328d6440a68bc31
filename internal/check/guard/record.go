package guard

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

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
	// later use faults. The rest, beyond a budget of time, were recycled unseen.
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
}

// A Reason says why an allocation was not guarded.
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
)

// reasons is in the order of lib/record.h.
var reasons = [...]Reason{Managed, Capture, IPC, Pool, OwnMapping, Cap, MemoryShort, Unsupported}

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

// Damage is a write to an allocation's padding.
type Damage struct {
	Size   int64 // of the allocation
	Offset int64 // of the nearest damaged byte from its start: negative, or at least Size
	Kernel string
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
	return fmt.Sprintf("a write at offset %d of an allocation of %d bytes%s", d.Offset, d.Size, naming(" in ", d.Kernel))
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

// processRecord is struct record of lib/record.h.
type processRecord struct {
	Version, Guarded   uint64
	Unguarded          [len(reasons)]uint64
	Unmapped, Recycled uint64

	Worked, SeveralStreams, IPCRefused, OutOfMemory, ExitCheckDue uint64

	Trips [13]tripRecord
}

const recordVersion = 1

type tripRecord struct {
	Kind, Error, Size, Offset int64
	Kernel                    [1024]byte
}

// The kinds of tripRecord. One that is not yet written has none.
const (
	kindFault = iota + 1
	kindUncheckedFault
	kindDamage
	kindFailedLaunch
)

// Read returns what a records folder holds so far.
func Read(records string) (Record, error) {
	entries, err := os.ReadDir(records)
	if err != nil {
		return Record{}, fmt.Errorf("read the guard's records: %w", err)
	}
	var r Record
	workers := 0
	for _, entry := range entries {
		isProcess := strings.HasPrefix(entry.Name(), "process-")
		r.Loaded = r.Loaded || isProcess || entry.Name() == "loaded"
		if !isProcess {
			continue
		}
		p, err := readProcess(filepath.Join(records, entry.Name()))
		if err != nil {
			return Record{}, fmt.Errorf("read the guard's records: %w", err)
		}
		r.add(p)
		workers += int(p.Worked)
	}
	r.SeveralStreams = r.SeveralStreams || workers > 1
	return r, nil
}

func readProcess(path string) (*processRecord, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var p processRecord
	if !slices.ContainsFunc(data, func(b byte) bool { return b != 0 }) {
		return &p, nil // it was killed as it made the file, or the disk is full: it never got to the exit check
	}
	if n, err := binary.Decode(data, binary.NativeEndian, &p); err != nil || n != len(data) || p.Version != recordVersion {
		return nil, fmt.Errorf("%s is damaged, or from another release", path)
	}
	return &p, nil
}

func (r *Record) add(p *processRecord) {
	r.Processes++
	if p.ExitCheckDue != 0 || p.Version == 0 {
		r.NoExitCheck++
	}
	r.Guarded += int(p.Guarded)
	for i, count := range p.Unguarded {
		if count == 0 {
			continue
		}
		if r.Unguarded == nil {
			r.Unguarded = map[Reason]int{}
		}
		r.Unguarded[reasons[i]] += int(count)
	}
	r.Unmapped += int(p.Unmapped)
	r.Recycled += int(p.Recycled)
	r.SeveralStreams = r.SeveralStreams || p.SeveralStreams != 0
	r.IPCRefused = r.IPCRefused || p.IPCRefused != 0
	r.OutOfMemory = r.OutOfMemory || p.OutOfMemory != 0
	for _, t := range p.Trips {
		name, _, _ := bytes.Cut(t.Kernel[:], []byte{0})
		switch t.Kind {
		case kindFault, kindUncheckedFault:
			r.Trips = append(r.Trips, Fault{int(t.Error), t.Kind == kindUncheckedFault, string(name)})
		case kindDamage:
			r.Trips = append(r.Trips, Damage{t.Size, t.Offset, string(name)})
		case kindFailedLaunch:
			r.Trips = append(r.Trips, FailedLaunch{int(t.Error), string(name)})
		}
	}
}

package guard

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// counts is struct record of the library's record.h, with which a process's file begins.
type counts struct {
	Version, Guarded   uint64
	Unguarded          [len(reasons)]uint64
	Unmapped, Recycled uint64

	Worked, SeveralStreams, IPCRefused, OutOfMemory, ExitCheckDue, EntryLost uint64
}

const recordVersion = 2

var errDamaged = errors.New("it is damaged, or from another release")

// reader adds up the files of an attempt's processes.
type reader struct {
	Record
	workers   int      // the processes that gave the GPU work
	libraries []string // of those that seem to have a pool
}

// Read returns what a records folder holds so far.
func Read(records string) (Record, error) {
	entries, err := os.ReadDir(records)
	if err != nil {
		return Record{}, fmt.Errorf("read the guard's records: %w", err)
	}
	var r reader
	for _, entry := range entries {
		switch path := filepath.Join(records, entry.Name()); {
		case entry.Name() == "loaded":
			r.Loaded = true
		case strings.HasPrefix(entry.Name(), "process-"):
			if err := r.addProcess(path); err != nil {
				return Record{}, fmt.Errorf("read the guard's record %s: %w", path, err)
			}
		}
	}
	r.SeveralStreams = r.SeveralStreams || r.workers > 1
	r.Unfaithful = slices.Compact(slices.Sorted(slices.Values(r.Unfaithful)))
	r.Filled = slices.Compact(slices.Sorted(slices.Values(r.Filled)))
	r.poolSwitch = switchFor(r.libraries)
	return r.Record, nil
}

func (r *reader) addProcess(path string) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	r.Loaded = true
	r.Processes++
	if len(bytes.Trim(data, "\x00")) == 0 {
		r.NoExitCheck++ // it was killed as it made the file, or the disk is full
		return nil
	}
	var c counts
	size, err := binary.Decode(data, binary.NativeEndian, &c)
	if err != nil || c.Version != recordVersion {
		return errDamaged
	}
	if c.EntryLost != 0 {
		return errors.New("the test's process could not write all of it")
	}
	r.addCounts(c)
	for line := range strings.Lines(string(data[size:])) {
		entry, whole := strings.CutSuffix(line, "\n")
		if whole && !r.addEntry(entry) {
			return errDamaged
		}
	}
	return nil
}

func (r *reader) addCounts(c counts) {
	r.workers += int(c.Worked)
	r.NoExitCheck += int(c.ExitCheckDue)
	r.Guarded += int(c.Guarded)
	for i, count := range c.Unguarded {
		if count == 0 {
			continue
		}
		if r.Unguarded == nil {
			r.Unguarded = map[Reason]int{}
		}
		r.Unguarded[reasons[i]] += int(count)
	}
	r.Unmapped += int(c.Unmapped)
	r.Recycled += int(c.Recycled)
	r.SeveralStreams = r.SeveralStreams || c.SeveralStreams != 0
	r.IPCRefused = r.IPCRefused || c.IPCRefused != 0
	r.OutOfMemory = r.OutOfMemory || c.OutOfMemory != 0
}

// addEntry reports whether the line is an entry of the log.
func (r *reader) addEntry(line string) bool {
	switch kind, fields, _ := strings.Cut(line, "\t"); kind {
	case "unfaithful":
		r.Unfaithful = append(r.Unfaithful, fields)
	case "filled":
		r.Filled = append(r.Filled, fields)
	case "library":
		r.libraries = append(r.libraries, fields)
	case "pooled":
		r.Pooled = true
	default:
		trip := parseTrip(kind, fields)
		r.Trips = append(r.Trips, trip)
		return trip != nil
	}
	return true
}

// parseTrip returns nil unless the fields are an error, a size, an offset and a kernel.
func parseTrip(kind, fields string) Trip {
	var code int
	var size, offset int64
	parts := strings.SplitN(fields, "\t", 4)
	if _, err := fmt.Sscan(fields, &code, &size, &offset); err != nil || len(parts) < 4 {
		return nil
	}
	switch kernel := parts[3]; kind {
	case "fault", "unchecked-fault":
		return Fault{Error: code, Unchecked: kind != "fault", Kernel: kernel}
	case "damage":
		return Damage{Size: size, Offset: offset, Kernel: kernel, Freed: 0 <= offset && offset < size}
	case "failed-launch":
		return FailedLaunch{Error: code, Kernel: kernel}
	}
	return nil
}

package kernel

import (
	"bufio"
	"cmp"
	"encoding/binary"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/cordon-ci/cordon/internal/result"
)

// header is struct launch_log of the library's launch_log.h.
type header struct{ Period, EntryLost uint64 }

const (
	logName    = "log"
	headerSize = 16
	// maxLine is far longer than the longest mangled name of CUTLASS or Thrust.
	maxLine = 4 << 20
	// maxLog has room for a million entries.
	maxLog = 1 << 30

	unwritten = "its log of launches could not be written"
	damaged   = "its log of launches is damaged"
)

// read returns what a folder's log holds. It must come before the folder is emptied,
// since the images that were compiled at run time are there.
func (r *Recorder) read(folder string) *result.Recording {
	all := &result.Recording{Periods: []result.Period{{}}}
	if _, err := os.Stat(filepath.Join(folder, "loaded")); err != nil {
		all.Incomplete = "cordon's library was not loaded into it"
	}
	log, err := os.Open(filepath.Join(folder, logName))
	if err != nil {
		all.Incomplete = unwritten
		return all
	}
	defer log.Close()
	var h header
	if binary.Read(log, binary.NativeEndian, &h) != nil || h.EntryLost != 0 {
		all.Incomplete = unwritten
	}
	limited := &io.LimitedReader{R: log, N: maxLog}
	lines := bufio.NewScanner(limited)
	lines.Buffer(nil, maxLine)
	for copies := map[string]image{}; lines.Scan(); {
		r.addEntry(all, lines.Text(), copies)
	}
	if lines.Err() != nil || limited.N == 0 {
		all.Incomplete = damaged
	}
	return all
}

func (r *Recorder) addEntry(all *result.Recording, line string, copies map[string]image) {
	period := &all.Periods[len(all.Periods)-1]
	switch kind, rest, _ := strings.Cut(line, "\t"); kind {
	case "boundary":
		all.Periods = append(all.Periods, result.Period{Boundary: rest})
	case "asynchronous":
		period.Asynchronous = true
	case "unknown":
		period.Unknown = true
	case "misaligned":
		period.Misaligned = true
	case "incomplete":
		all.Incomplete = cmp.Or(all.Incomplete, rest)
	case inProgram, inLibrary:
		r.owns(object{kind, rest})
	case "launch":
		if from, mangled, launch, ok := parseLaunch(rest); ok {
			period.Launches = append(period.Launches, result.KernelLaunch{Kernel: r.kernel(from, mangled, copies), Launch: launch})
			break
		}
		fallthrough
	default:
		all.Incomplete = damaged
	}
}

// parseLaunch reads the fields that the library's add_way writes.
func parseLaunch(text string) (from image, mangled string, launch result.Launch, ok bool) {
	fields := strings.SplitN(text, "\t", 10)
	if len(fields) < 10 {
		return from, "", launch, false
	}
	offset, errOffset := strconv.ParseInt(fields[2], 10, 64)
	size, errSize := strconv.ParseInt(fields[3], 10, 64)
	shared, errShared := strconv.Atoi(fields[6])
	uneven, errUneven := strconv.Atoi(fields[8])
	from.object, from.Offset, from.Size = object{fields[0], fields[1]}, offset, size
	launch = result.Launch{Grid: fields[4], Block: fields[5], SharedBytes: shared, Sizes: strings.TrimLeft(fields[7], "0"), Uneven: uneven}
	return from, fields[9], launch, cmp.Or(errOffset, errSize, errShared, errUneven) == nil
}

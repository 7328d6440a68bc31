package memcheck

import (
	"cmp"
	"crypto/sha256"
	"slices"
	"strconv"
	"strings"

	"github.com/cordon-ci/cordon/internal/clip"
	"github.com/cordon-ci/cordon/internal/result"
)

const (
	// maxFindings and maxKept are far beyond what anyone would work through,
	// and keep Read within about 100 MiB.
	maxFindings = 10_000
	maxKept     = 32 << 20
	// maxRecord holds a stack of some thousand frames.
	maxRecord = 2 << 20
	// frameOverhead is the memory that a frame takes besides its text.
	frameOverhead = 128
	// maxDetail is a screenful.
	maxDetail = 4 << 10
)

// folder folds reports into findings, one for each bug.
type folder struct {
	tool     string // that ran, if known
	findings []*result.Finding
	byKey    map[[sha256.Size]byte]*result.Finding
	kept     int
	full     bool // some finding did not fit
	key      []byte

	cause     *result.Finding // what killed the context
	lastError *result.Finding // what cudaGetLastError would repeat
	held      *record         // the driver's words on a call whose own report may come next
}

func newFolder(tool string) *folder {
	return &folder{tool: tool, byKey: map[[sha256.Size]byte]*result.Finding{}}
}

// forget marks the edge of a run: nothing after it follows from anything before.
func (d *folder) forget() {
	d.release()
	d.cause, d.lastError = nil, nil
}

func (d *folder) add(r *record) {
	r.Count = 1
	if earlier := d.consequenceOf(r); earlier != nil {
		earlier.Count++
		return
	}
	r.blame()
	if h := d.held; h != nil && r.Kind == kindAPIError && slices.Equal(h.Host, r.Host) {
		r.Count += h.Count
		r.Fatal = r.Fatal || h.Fatal
		r.details = append(r.details, h.Summary)
		d.held = nil
	}
	d.release()
	if r.Kind == kindAPIError && r.Error == "" {
		d.held = r
	} else {
		d.keep(r)
	}
}

func (d *folder) release() {
	if d.held != nil {
		d.keep(d.held)
		d.held = nil
	}
}

// keep counts r with its finding, which it begins if r is the first.
func (d *folder) keep(r *record) {
	key := d.identity(&r.Finding)
	f := d.byKey[key]
	switch {
	case f != nil:
		f.Count += r.Count
	case len(d.findings) == maxFindings || d.kept+r.bytes > maxKept:
		d.full = true
		return
	default:
		r.Tool = cmp.Or(d.tool, r.Tool)
		r.Summary = clip.String(r.Summary, maxDetail)
		r.Detail = clip.String(strings.Join(r.details, "\n"), maxDetail)
		f = &r.Finding
		d.findings, d.byKey[key] = append(d.findings, f), f
		d.kept += r.bytes
	}
	if f.Fatal {
		d.cause = f
	} else if f.Error != "" {
		d.lastError = f
	}
}

// consequenceOf returns the finding that r only repeats, if there is one.
func (d *folder) consequenceOf(r *record) *result.Finding {
	last := d.lastError
	switch {
	case r.Kind != kindAPIError:
		return nil
	case r.Fatal:
		return d.cause
	case last == nil || last.Error != r.Error:
		return nil
	case r.API == "cudaGetLastError":
		d.lastError = nil
		return last
	case r.API == "cudaPeekAtLastError":
		return last
	}
	return nil
}

// identity digests the faulty line and all that a rule can match, so that no
// rule can excuse one report by matching another that it was folded with.
func (d *folder) identity(f *result.Finding) [sha256.Size]byte {
	key := d.key[:0]
	add := func(n int64, words ...string) {
		for _, word := range words {
			key = append(append(key, word...), 0)
		}
		key = append(strconv.AppendInt(key, n, 10), 0)
	}
	add(int64(f.Line), f.Kind, f.Kernel, f.File)
	add(f.Size, f.API, f.Error, f.Space, strconv.FormatBool(f.Warning), strconv.FormatBool(f.Fatal))
	for _, side := range f.Race {
		add(int64(side.Line), side.Direction, side.Func, side.File)
	}
	for i, stack := range [][]result.Frame{f.Device, f.Runtime, f.Host} {
		for _, frame := range stack {
			add(int64(i), frame.Func, frame.File, frame.Module)
		}
	}
	d.key = key
	return sha256.Sum256(key)
}

// finish returns the findings, signed and with their source lines.
func (d *folder) finish() []result.Finding {
	d.release()
	var findings []result.Finding
	lines := map[string][]int{}
	for _, f := range d.findings {
		f.Signature = signature(f)
		if at, found := slices.BinarySearch(lines[f.Signature], f.Line); !found {
			lines[f.Signature] = slices.Insert(lines[f.Signature], at, f.Line)
		}
	}
	for _, f := range d.findings {
		// A second faulty line in one function is another bug, known by its rank.
		if rank, _ := slices.BinarySearch(lines[f.Signature], f.Line); rank > 0 {
			f.Signature += "-" + strconv.Itoa(rank+1)
		}
		f.Source = sourceLine(f.File, f.Line)
		findings = append(findings, *f)
	}
	return findings
}

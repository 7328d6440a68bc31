package memcheck

import (
	"bufio"
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"regexp"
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
	// maxRecord holds a stack of some thousand frames; the rest of it is dropped.
	maxRecord = 4 << 20
	// frameOverhead is the memory that a frame takes besides its text.
	frameOverhead = 128
	// maxDetail is a screenful.
	maxDetail = 4 << 10
	// maxSource is larger than any source file but a generated one.
	maxSource = 4 << 20
)

// folder folds reports into findings, one for each bug.
type folder struct {
	tool     string // that ran, if known
	findings []*result.Finding
	byKey    map[[sha256.Size]byte]*result.Finding
	kept     int
	key      []byte

	cause     *result.Finding // what killed the context
	lastError *result.Finding // what cudaGetLastError would repeat
}

// forget marks the edge of a run: nothing after it follows from anything before.
func (d *folder) forget() { d.cause, d.lastError = nil, nil }

// add folds r in, and reports whether there was room for it.
func (d *folder) add(r *record) bool {
	if earlier := d.consequenceOf(r); earlier != nil {
		earlier.Count++
		return true
	}
	r.blame()
	key := d.identity(&r.Finding)
	f := d.byKey[key]
	if f == nil {
		if len(d.findings) == maxFindings || d.kept+r.bytes > maxKept {
			return false
		}
		if d.byKey == nil {
			d.byKey = map[[sha256.Size]byte]*result.Finding{}
		}
		if d.tool != "" {
			r.Tool = d.tool
		}
		r.Summary = clip.String(r.Summary, maxDetail)
		r.Detail = clip.String(strings.Join(r.details, "\n"), maxDetail)
		f = &r.Finding
		d.findings, d.byKey[key] = append(d.findings, f), f
		d.kept += r.bytes
	}
	f.Count++
	if f.Fatal {
		d.cause = f
	} else if f.Error != "" {
		d.lastError = f
	}
	return true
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
	add(f.Size, f.API, f.Error, f.Space, strconv.FormatBool(f.Warning))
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

// signature digests what stays the same about a bug from build to build. For
// one in a kernel, that leaves out who launched it.
func signature(f *result.Finding) string {
	parts := []string{f.Kind, f.Error, lastingFunc(f.Kernel), baseName(f.File)}
	if f.Kernel != "" {
		parts = append(parts, shortName(culprit(f.Device).Func))
	} else {
		_, caller := firstNamed(f.Host)
		parts = append(parts, lastingFunc(caller.Func), lastingFunc(culprit(f.Host).Func))
		// A program's name may be no more than which test binary held the code.
		if isLibrary(f.Origin) || caller.Func == "" {
			parts = append(parts, lastingModule(f.Origin))
		}
	}
	if f.Kind == kindAPIError {
		parts = append(parts, f.API)
	}
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return fmt.Sprintf("%x", sum[:8])
}

// firstNamed returns the innermost frame that has a function of its own, and its index or -1.
func firstNamed(stack []result.Frame) (int, result.Frame) {
	for i, f := range stack {
		if f.Func != "" && f.Func != "_start" && !strings.HasPrefix(f.Func, "__libc_") {
			return i, f
		}
	}
	return -1, result.Frame{}
}

func isLibrary(module string) bool { return moduleVersion.MatchString(module) }

// sourceFile keeps a log from having just any file quoted in a published report.
var sourceFile = regexp.MustCompile(`(?i)\.(?:cuh?|[ch](?:c|h|pp|xx|\+\+)?|inl|in[ch]|[it]pp|tcc|py|pyx|f\d*|cuf|jl|rs|ptx)$`)

// sourceLine returns the text of a line, or "" if it is not at hand.
func sourceLine(path string, line int) string {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || !sourceFile.MatchString(path) {
		return ""
	}
	file, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	lines := bufio.NewScanner(utf8Reader(io.LimitReader(file, maxSource)))
	for n := 1; n <= line && lines.Scan(); n++ {
		if n == line {
			text := strings.TrimSpace(lines.Text())
			return strings.ToValidUTF8(text[:min(len(text), maxQuoted)], "")
		}
	}
	return ""
}

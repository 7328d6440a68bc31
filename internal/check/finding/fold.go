// Package finding turns any checker's reports into findings.
//
// A report is what a checker prints each time that it sees a bug, which may be
// once for every thread. Folding counts all the reports of one bug as one
// finding. A signature names that bug from one build to the next.
package finding

import (
	"cmp"
	"crypto/sha256"
	"slices"
	"strconv"
	"strings"

	"github.com/cordon-ci/cordon/internal/result"
)

// The kinds of finding that are signed and suppressed in a way of their own.
const (
	APIError = "api-error"
	Race     = "race"
)

// MaxFindings and MaxBytes are far beyond what anyone would work through, and
// keep the reading of a log within about 100 MiB.
const (
	MaxFindings = 10_000
	MaxBytes    = 32 << 20
)

// Folder folds reports into findings. Its zero value is ready for use.
type Folder struct {
	Full bool // some finding did not fit

	findings []*result.Finding
	byKey    map[[sha256.Size]byte]*result.Finding
	bytes    int
	key      []byte
}

// Add counts a report, which holds about this many bytes, with its finding. The
// first report of a bug becomes the finding. It returns nil if that does not fit.
func (d *Folder) Add(report *result.Finding, bytes int) *result.Finding {
	key := d.identity(report)
	if f := d.byKey[key]; f != nil {
		f.Count += report.Count
		return f
	}
	if len(d.findings) == MaxFindings || d.bytes+bytes > MaxBytes {
		d.Full = true
		return nil
	}
	if d.byKey == nil {
		d.byKey = map[[sha256.Size]byte]*result.Finding{}
	}
	d.findings, d.byKey[key], d.bytes = append(d.findings, report), report, d.bytes+bytes
	return report
}

// identity digests the faulty line and all that a rule can match, so that no
// rule can excuse one report by matching another that it was folded with.
func (d *Folder) identity(f *result.Finding) [sha256.Size]byte {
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

// Findings returns the findings, signed and with their source lines.
func (d *Folder) Findings() []result.Finding {
	places := map[string][]result.FindingKey{}
	for _, f := range d.findings {
		f.Signature = cmp.Or(f.Key().Signature, Signature(f)) // a checker may have signed it before it learnt more
		if at, found := slices.BinarySearchFunc(places[f.Signature], f.Key(), byPlace); !found {
			places[f.Signature] = slices.Insert(places[f.Signature], at, f.Key())
		}
	}
	var findings []result.Finding
	for _, f := range d.findings {
		// A second faulty line in one function is another bug, and readers of the
		// JSON know it by its rank.
		if rank, _ := slices.BinarySearchFunc(places[f.Signature], f.Key(), byPlace); rank > 0 {
			f.Signature += "-" + strconv.Itoa(rank+1)
		}
		Quote(f)
		findings = append(findings, *f)
	}
	return findings
}

func byPlace(a, b result.FindingKey) int {
	return cmp.Or(a.Line-b.Line, strings.Compare(a.Kernel, b.Kernel))
}

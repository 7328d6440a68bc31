package memcheck

import (
	"cmp"
	"slices"
	"strings"

	"github.com/cordon-ci/cordon/internal/check/finding"
	"github.com/cordon-ci/cordon/internal/clip"
	"github.com/cordon-ci/cordon/internal/result"
)

const (
	// maxRecord holds a stack of some thousand frames.
	maxRecord = 2 << 20
	// frameOverhead is the memory that a frame takes besides its text.
	frameOverhead = 128
	// maxDetail is a screenful.
	maxDetail = 4 << 10
)

// folder hands reports to a [finding.Folder], less the API errors that only
// repeat an earlier report. Those count with that report's finding.
type folder struct {
	tool     string // that ran, if known
	findings *finding.Folder

	cause     *result.Finding // what killed the context
	lastError *result.Finding // what cudaGetLastError would repeat
	held      *record         // the driver's words on a call whose own report may come next
	assertion *assertion      // the last that the program printed
}

// forget marks the edge of a run: nothing after it follows from anything before.
func (d *folder) forget() {
	d.release()
	d.cause, d.lastError, d.assertion = nil, nil, nil
}

// addAssertion takes the driver's words on a failed assert. They may come before
// the sanitizer's report or after it.
func (d *folder) addAssertion(a *assertion) {
	d.assertion = a
	a.describe(d.cause)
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

// keep counts r with its finding.
func (d *folder) keep(r *record) {
	r.Tool = cmp.Or(d.tool, r.Tool)
	r.Summary = clip.String(r.Summary, maxDetail)
	r.Detail = clip.String(strings.Join(r.details, "\n"), maxDetail)
	r.Allocation = nearestAllocation(r.Detail)
	switch f := d.findings.Add(&r.Finding, r.bytes); {
	case f == nil:
	case f.Fatal:
		d.cause = f
		d.assertion.describe(f)
	case f.Error != "":
		d.lastError = f
		// <<<...>>> drops the result of a launch, so only asking for the last error shows it.
		f.Unnoticed = strings.Contains(f.API, "cudaLaunch")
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
		d.lastError, last.Unnoticed = nil, false
		return last
	case r.API == "cudaPeekAtLastError":
		last.Unnoticed = false
		return last
	}
	return nil
}

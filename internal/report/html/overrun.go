package html

import (
	"fmt"
	"math"
	"strconv"

	"github.com/cordon-ci/cordon/internal/result"
)

// Lengths in the drawing of an overrun, in which the allocation's is 1. The drawing
// is to scale between these limits, which keep every part of it large enough to see.
const (
	minLength = 0.025
	maxLength = 0.4
)

// overrun is a drawing of an allocation, and of where an access fell.
type overrun struct {
	Caption    string `json:"caption"`
	Size       string `json:"size"`
	Allocation span   `json:"allocation"`
	Access     span   `json:"access"`
	Far        *span  `json:"far,omitempty"` // the gap between them, if it is too long to draw to scale
}

// span is a left edge and a width, in percent of the drawing's width.
type span [2]float64

func overrunOf(f result.Finding) *overrun {
	if f.Allocation == nil {
		return nil
	}
	size, offset := f.Allocation.Size, f.Allocation.Offset
	accessed := max(f.Size, 1) // The guard knows only of one byte.
	scaled := func(bytes int64) float64 {
		if bytes == 0 {
			return 0
		}
		return min(max(float64(bytes)/float64(max(size, 1)), minLength), maxLength)
	}
	var start, gapStart float64
	var gap int64
	width := scaled(accessed)
	switch end := offset + accessed; {
	case offset >= size:
		gap, gapStart = offset-size, 1
		start = 1 + scaled(gap)
	case end <= 0:
		gap, gapStart = -end, -scaled(-end)
		start = gapStart - width
	case offset < 0:
		start = -scaled(-offset)
		width = scaled(end) - start
	case end > size:
		inside := max(float64(size-offset)/float64(size), minLength)
		start, width = 1-inside, inside+scaled(end-size)
	default:
		width = max(float64(accessed)/float64(size), minLength)
		start = min(float64(offset)/float64(size), 1-width)
	}

	left, right := min(start, 0), max(start+width, 1)
	percent := func(length float64) float64 { return math.Round(1000*length/(right-left)) / 10 }
	spanOf := func(start, width float64) span { return span{percent(start - left), percent(width)} }
	o := &overrun{Caption: captionOf(f), Size: byteCount(size), Allocation: spanOf(0, 1), Access: spanOf(start, width)}
	if scaled(gap) == maxLength {
		o.Far = new(spanOf(gapStart, maxLength))
	}
	return o
}

func captionOf(f result.Finding) string {
	size, offset := f.Allocation.Size, f.Allocation.Offset
	access := "The access"
	if f.Size > 0 {
		access += " of " + byteCount(f.Size)
	}
	var where string
	switch end := offset + f.Size; {
	case offset == size:
		where = "begins just past the end of"
	case offset > size:
		where = "begins " + byteCount(offset-size) + " past the end of"
	case offset < 0:
		where = "begins " + byteCount(-offset) + " before the start of"
	case end > size:
		where = "runs " + byteCount(end-size) + " past the end of"
	case offset == 0:
		where = "is at the start of"
	default:
		where = "begins " + byteCount(offset) + " into"
	}
	return fmt.Sprintf("%s %s an allocation of %s.", access, where, byteCount(size))
}

// byteCount returns "1 byte" or "1,000 bytes".
func byteCount(n int64) string {
	if n == 1 {
		return "1 byte"
	}
	digits := strconv.FormatInt(n, 10)
	for i := len(digits) - 3; i > 0; i -= 3 {
		digits = digits[:i] + "," + digits[i:]
	}
	return digits + " bytes"
}

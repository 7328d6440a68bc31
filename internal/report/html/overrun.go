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
	Where      string `json:"where"` // the caption in short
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
		width = min(max(float64(end)/float64(max(size, 1)), minLength), 1) + scaled(max(end-size, 0)) - start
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
	o := &overrun{Size: byteCount(size), Allocation: spanOf(0, 1), Access: spanOf(start, width)}
	o.Caption, o.Where = describeAccess(f)
	if scaled(gap) == maxLength {
		o.Far = new(spanOf(gapStart, maxLength))
	}
	return o
}

// describeAccess says where an access fell, in a sentence and in a few words.
func describeAccess(f result.Finding) (caption, where string) {
	size, offset := f.Allocation.Size, f.Allocation.Offset
	access, verb := "The access", "begins"
	if f.Size > 0 {
		access += " of " + byteCount(f.Size)
	}
	switch end := offset + f.Size; {
	case offset == size:
		where = "just past the end"
	case offset > size:
		where = byteCount(offset-size) + " past the end"
	case offset < 0:
		where = byteCount(-offset) + " before the start"
	case end > size:
		verb, where = "runs", byteCount(end-size)+" past the end"
	case offset == 0:
		where = "at the start"
	default:
		where = byteCount(offset) + " from the start"
	}
	return fmt.Sprintf("%s %s %s of an allocation of %s.", access, verb, where, byteCount(size)), where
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

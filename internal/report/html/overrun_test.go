package html

import (
	"math"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/cordon-ci/cordon/internal/result"
)

func access(bytes, offset, size int64) result.Finding {
	return result.Finding{Size: bytes, Allocation: &result.Allocation{Size: size, Offset: offset}}
}

func TestCaptionSaysWhereAnAccessFell(t *testing.T) {
	for want, f := range map[string]result.Finding{
		"of 4 bytes begins just past the end of an allocation of 1,000 bytes": access(4, 1000, 1000),
		"begins 1,048,576 bytes past the end":                                 access(4, 1000+1<<20, 1000),
		"runs 1 byte past the end":                                            access(8, 993, 1000),
		"begins 4 bytes before the start":                                     access(4, -4, 1000),
		"The access begins 16 bytes from the start":                           access(0, 16, 1000),
	} {
		if got := overrunOf(f).Caption; !strings.Contains(got, want) {
			t.Errorf("got %q, want it to hold %q", got, want)
		}
	}
}

func TestAnAccessIsDrawnOutsideOnlyIfItFellOutside(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		size := rapid.Int64Range(1, 1<<40).Draw(t, "size")
		edge := rapid.SampledFrom([]int64{0, size}).Draw(t, "edge")
		offset, bytes := edge+rapid.Int64Range(-1<<40, 1<<40).Draw(t, "distance"), rapid.Int64Range(1, 64).Draw(t, "bytes")
		o := overrunOf(access(bytes, offset, size))

		const rounding = 0.25
		end := func(s span) float64 { return s[0] + s[1] }
		before, after := o.Access[0] < o.Allocation[0]-rounding, end(o.Access) > end(o.Allocation)+rounding
		if before != (offset < 0) || after != (offset+bytes > size) {
			t.Errorf("it is drawn on the wrong side: %+v", o)
		}
		if o.Access[1] < 1 || min(o.Access[0], o.Allocation[0]) != 0 || math.Abs(max(end(o.Access), end(o.Allocation))-100) > rounding {
			t.Errorf("it is too thin to see, or the drawing does not fill its width: %+v", o)
		}
	})
}

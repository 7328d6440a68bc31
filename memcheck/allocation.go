package memcheck

import (
	"regexp"
	"strconv"

	"github.com/cordon-ci/cordon/internal/result"
)

// nearest matches an access's address, and the line after it. That line also gives
// a distance, which is left aside: it counts from the allocation's last byte or from
// its first, and an access that begins inside has none.
var nearest = regexp.MustCompile(`0x([[:xdigit:]]+) is .*\n.*the nearest allocation at 0x([[:xdigit:]]+) of size ([\d,]+) bytes?`)

// nearestAllocation returns the allocation that a report's detail sets its access against, if any.
func nearestAllocation(detail string) *result.Allocation {
	m := nearest.FindStringSubmatch(detail)
	if m == nil {
		return nil
	}
	access, accessErr := strconv.ParseInt(m[1], 16, 64)
	start, startErr := strconv.ParseInt(m[2], 16, 64)
	if accessErr != nil || startErr != nil {
		return nil // The pointer is too wild to measure from anything.
	}
	return &result.Allocation{Size: number(m[3]), Offset: access - start}
}

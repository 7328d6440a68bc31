package memcheck

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/cordon-ci/cordon/internal/result"
)

func TestAnAccessIsPlacedAgainstItsAllocation(t *testing.T) {
	write := capture(t, "memcheck-write.txt")
	changed := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(write) }
	for name, c := range map[string]struct {
		log  string
		want *result.Allocation
	}{
		"after":   {write, &result.Allocation{Size: 1000, Offset: 1000}},
		"before":  {changed("8003e8 is", "7ffff4 is", "1 bytes after", "12 bytes before"), &result.Allocation{Size: 1000, Offset: -12}},
		"far":     {capture(t, "memcheck-wild.txt"), &result.Allocation{Size: 512, Offset: 68_480_401_408}},
		"inside":  {changed("3e8 is", "3e6 is", "is 1 bytes after", "is inside"), &result.Allocation{Size: 1000, Offset: 998}},
		"wild":    {changed("Access to 0x", "Access to 0xffff"), nil},
		"shared":  {capture(t, "memcheck-shared.txt"), nil},
		"the XML": {capture(t, "memcheck-write.xml"), nil},
	} {
		if diff := cmp.Diff(c.want, read(t, c.log).Findings[0].Allocation); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}

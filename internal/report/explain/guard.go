package explain

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/cordon-ci/cordon/internal/result"
)

// guardGaps are the ways in which a test can go unchecked by the guard.
var guardGaps = []struct {
	result.Guarded
	words string
}{
	{result.GuardLeftAlone, "passed only without it"},
	{result.GuardExcused, "hit a suppressed or known bug under it"},
	{result.GuardNotLoaded, "did not load it"},
	{result.GuardOff, "ran without it"},
}

// Unguarded says why the guard did not check a test with this mark, or nothing.
func Unguarded(mark result.Guarded) string {
	for _, gap := range guardGaps {
		if gap.Guarded == mark {
			return "The guard did not check this test, which " + gap.words + "."
		}
	}
	return ""
}

// Guard says in a line how much of a run the guard checked, and whether someone
// should look at that. The line is empty for a run without the guard.
func Guard(c *result.GuardCoverage) (line string, attention bool) {
	if c == nil {
		return "", false
	}
	tests, unguarded := 0, 0
	for _, n := range c.Tests {
		tests += n
	}
	var gaps []string
	for _, gap := range guardGaps {
		if n := c.Tests[gap.Guarded]; n > 0 {
			gaps = append(gaps, Count(n, "test")+" "+gap.words)
		}
	}
	var reasons []string
	for _, reason := range slices.Sorted(maps.Keys(c.Unguarded)) {
		unguarded += c.Unguarded[reason]
		reasons = append(reasons, fmt.Sprintf("%d %s", c.Unguarded[reason], Name(reason)))
	}
	if len(reasons) > 0 {
		gaps = append(gaps, "unguarded allocations: "+strings.Join(reasons, ", "))
	}
	if c.Pooled > 0 {
		gaps = append(gaps, pooled(c))
	}
	checked := fmt.Sprintf("the guard checked %d of %s and %d of %s",
		c.Tests[result.GuardOn], Count(tests, "test"), c.Allocations, Count(c.Allocations+unguarded, "allocation"))
	return strings.Join(append([]string{checked}, gaps...), "; "), c.Allocations == 0 || c.Tests[result.GuardNotLoaded] > 0 || c.Pooled > 0
}

func pooled(c *result.GuardCoverage) string {
	text := "the arrays of " + Count(c.Pooled, "test") + " seem to live in one big pool, inside which it sees no overrun"
	if len(c.PoolSwitches) > 0 {
		text += " (switch that off with " + strings.Join(c.PoolSwitches, " or ") + ")"
	}
	return text
}

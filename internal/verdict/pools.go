package verdict

import (
	"regexp"
	"slices"
	"strings"

	"github.com/cordon-ci/cordon/internal/result"
)

// A checker can't see an overrun inside a memory pool, so cordon switches pools off.
// Some correct tests need theirs: to capture a CUDA graph, or to count their memory.

const poolsOnWarning = "it failed with memory pools off and passed with them on, so it was checked less well: an overrun inside a pool goes unseen"

var poolsOff = Change{
	Name: result.PoolsOff, With: "with memory pools off", Warning: poolsOnWarning,
	Reveals: true, Mark: markPools,
	Doubt: func(a result.Attempt) string {
		return onlyIf(len(a.BlindStatistics) > 0, "with memory pools off, there is no true answer to "+strings.Join(a.BlindStatistics, " or "))
	},
}

// poolError matches what CUDA may answer a correct program that has no pool: it may not
// allocate while it captures a graph, and each small array now takes more memory. Any
// other error may be a bug that a pool hides, such as a copy past the end of an array.
var poolError = regexp.MustCompile(`(?i)capture|MemoryAllocation|OUT_OF_MEMORY`)

// mayComeOfNoPools reports whether a correct test can have the finding with pools off.
func mayComeOfNoPools(f result.Finding) bool { return poolError.MatchString(f.Error) }

var (
	copyCall     = regexp.MustCompile(`^cu(?:da)?Mem(?:cpy|set)`)
	invalidValue = regexp.MustCompile(`InvalidValue$|INVALID_VALUE$`)
)

// isRefusedCopy reports whether CUDA refused to copy or set memory, as it does with a
// range that leaves its allocation.
func isRefusedCopy(f result.Finding) bool {
	return copyCall.MatchString(f.API) && invalidValue.MatchString(f.Error)
}

// markPools says in a result whether its checker saw it pass only with its pools on.
func markPools(r *result.Result) {
	if !passes(result.Attempt{Status: r.Status}) || r.Status == result.XFailed || !r.Attempts[0].Changes.Has(result.PoolsOff) {
		return
	}
	screened := r.Attempts[0].Screening != nil
	checked := slices.DeleteFunc(slices.Clone(r.Attempts), func(a result.Attempt) bool {
		return !isTry(a) || !passes(a) || a.Red() || brokeMemory(a) || screened && a.Screening == nil
	})
	r.PoolsOn = len(checked) > 0 && !slices.ContainsFunc(checked, func(a result.Attempt) bool { return a.Changes.Has(result.PoolsOff) })
	if r.PoolsOn && !slices.ContainsFunc(r.Warnings, func(w string) bool { return strings.HasSuffix(w, poolsOnWarning) }) {
		r.Warnings = append(r.Warnings, poolsOnWarning)
	}
}

package verdict

import (
	"regexp"
	"slices"

	"github.com/cordon-ci/cordon/internal/result"
)

// A tool can't see an overrun inside a memory pool, so cordon switches pools off.
// Some correct tests need theirs: to capture a CUDA graph, or to count their memory.

const poolsOnWarning = "it failed with memory pools off and passed with them on, so it was checked less well: an overrun inside a pool goes unseen"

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

// refusedCopies returns the open findings in which CUDA refused to copy or set
// memory, as it does with a range that leaves its allocation.
func refusedCopies(a result.Attempt) []result.Finding {
	return slices.DeleteFunc(result.Open(a.Findings), func(f result.Finding) bool {
		return !copyCall.MatchString(f.API) || !invalidValue.MatchString(f.Error)
	})
}

// mayNeedPools reports whether an attempt failed with pools off, and shows no more
// than a change of allocator can cause.
func mayNeedPools(a result.Attempt) bool {
	isBug := func(f result.Finding) bool { return !mayComeOfNoPools(f) }
	return a.PoolsOff && !a.Guard && a.Red() && !a.KilledContext() && !slices.ContainsFunc(result.Open(a.Findings), isBug)
}

// passedWithoutPools reports whether the test has shown that it can do without them.
func (h history) passedWithoutPools() bool {
	return slices.ContainsFunc(h.poolChecks, func(a result.Attempt) bool { return !a.Red() })
}

// accountForPools explains why a test failed with pools off, and passed with them
// on. Pools are the reason only if it fails again without them.
func accountForPools(h history, a result.Attempt) explanation {
	switch {
	case len(h.poolChecks) == 0:
		return explanation{undecided: true, next: again(a, result.Recur)}
	case h.passedWithoutPools():
		return explanation{flaky: "once, and passed when run again"}
	}
	return explanation{warning: poolsOnWarning}
}

// markPools says in a result whether its test passed only with its pools on. That
// is so too if it needed more than the pools, such as a retry.
func (h history) markPools(r *result.Result) {
	passed := r.Status == result.Passed || r.Status == result.Flaky
	r.PoolsOn = passed && h.trials[len(h.trials)-1].KeepPools && !h.passedWithoutPools()
	if r.PoolsOn && !slices.Contains(r.Warnings, poolsOnWarning) {
		r.Warnings = append(r.Warnings, poolsOnWarning)
	}
}

// failedByChance takes the verdicts on two copies of a repeated test. If both passed
// and only one needed pools to, they are not why it failed, and it returns that failure.
func failedByChance(a, b result.Result) (_ result.Result, failed bool) {
	if a.Status != result.Passed || b.Status != result.Passed || a.PoolsOn == b.PoolsOn {
		return result.Result{}, false
	}
	if b.PoolsOn {
		a = b
	}
	failure := a.Attempts[slices.IndexFunc(a.Attempts, mayNeedPools)]
	r := from(failure, result.Failed, failure.Message)
	r.Attempts, r.XFail = a.Attempts, a.XFail
	r.Cause = cause(r, r.Attempts)
	return r, true
}

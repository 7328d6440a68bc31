package verdict

import (
	"slices"

	"github.com/cordon-ci/cordon/internal/result"
)

// A tool can't see an overrun inside a memory pool, so cordon switches pools off.
// Some correct tests need theirs: to capture a CUDA graph, or to count their memory.

// mayNeedPools reports whether an attempt failed with pools off, and shows no more
// than a change of allocator can cause. That includes calls which the driver refuses.
func mayNeedPools(a result.Attempt) bool {
	isBug := func(f result.Finding) bool { return !f.IsRefusedCall() }
	return a.PoolsOff && !a.Guard && a.Status.Red() && !a.KilledContext() && !slices.ContainsFunc(result.Open(a.Findings), isBug)
}

// passedWithoutPools reports whether the test has shown that it can do without them.
func (h history) passedWithoutPools() bool {
	return slices.ContainsFunc(h.poolChecks, func(a result.Attempt) bool { return !a.Status.Red() })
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
	return explanation{warning: "it passes only with memory pools on, so it was checked less well: an overrun inside a pool goes unseen"}
}

// markPools says in a result whether its test passed only with its pools on.
func (h history) markPools(r *result.Result) {
	if r.Status == result.Passed || r.Status == result.Flaky {
		r.PoolsOn = h.trials[len(h.trials)-1].KeepPools && !h.passedWithoutPools()
	}
}

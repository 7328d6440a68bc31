package verdict

import (
	"fmt"

	"github.com/cordon-ci/cordon/internal/result"
)

// These are the changes that put other tests beside a test. The same neighbours
// can't be called back, so as a rule only a measurement can blame them.

// Shares of a GPU's memory.
const (
	// muchMemory, in other hands, may make a test fail or skip itself without a word of why.
	// The contexts of a dozen ordinary neighbours come to a tenth or two.
	muchMemory = 0.5
	// allMemory is short of the whole, since readings miss brief peaks.
	allMemory = 0.8
)

var sharedGPU = Change{
	Name: result.SharedGPU, With: "beside other tests on its GPU",
	Warning: "it failed beside other tests, which held its GPU's memory or whose fault reached it, and passed alone",
	Suspicion: LikelyIf(func(a result.Attempt) bool {
		mayBeItsAssert := a.PrintedFault == result.AssertFault && a.Fault == "" && len(a.Xids) > 0
		return hitUnderMPS(a) || hasUnexplainedXid(a) || mayBeItsAssert || mayLackMemory(a)
	}),
	Measured: func(failure, pass result.Attempt) bool {
		return hitUnderMPS(failure) || wasRefusedMemory(failure) || failure.Neighbours.Share(pass.PeakMemory) >= allMemory
	},
	Doubt: func(a result.Attempt) string {
		switch {
		case hitUnderMPS(a):
			return "under MPS, its fault may have come from another test on the GPU"
		case hasUnexplainedXid(a):
			return fmt.Sprintf("its GPU raised Xid %d", a.FaultXid())
		}
		return onlyIf(a.Status == result.Skipped && a.Neighbours.Share(0) >= muchMemory, "it skipped itself while other tests held its GPU's memory")
	},
}

func mayLackMemory(a result.Attempt) bool {
	lacked := a.Complaints.Has(result.OutOfMemory) || a.Signs.Has(result.RefusedMemory)
	return lacked && a.Signs.Has(result.Crowded) || a.Neighbours.Share(0) >= muchMemory
}

func wasRefusedMemory(a result.Attempt) bool {
	return a.Signs.Has(result.Crowded) && a.Signs.Has(result.RefusedMemory) && !a.Shared()
}

// hitUnderMPS reports whether an attempt met with a fault that may be a neighbour's.
func hitUnderMPS(a result.Attempt) bool {
	faulted := a.KilledContext() || a.Red() && len(a.Xids) > 0
	return a.Signs.Has(result.SharedFaults) && faulted
}

// hasUnexplainedXid reports whether a kernel faulted on the attempt's GPU, and nothing
// says that it was in the attempt's own process.
func hasUnexplainedXid(a result.Attempt) bool { return a.FaultXid() != 0 && !a.KilledContext() }

// sharedFolder is about the cases of one ctest entry, which ctest runs one after another.
var sharedFolder = Change{
	Name: result.SharedFolder, With: "beside other cases of its entry",
	Warning: "it failed beside other cases of its entry, with which it shares a folder or a port, and passed without them", Risk: result.Collision,
	Suspicion: LikelyIf(func(a result.Attempt) bool {
		// To wait out each timeout again, one at a time, could take hours.
		if !a.Signs.Has(result.CrowdedFolder) || a.Status == result.Timeout || a.KilledContext() {
			return false
		}
		return a.Signs.Has(result.FolderChanged) || a.Complaints.Has(result.PortTaken)
	}),
	// It must be seen to use, by itself, what they are said to have taken.
	Measured: func(failure, pass result.Attempt) bool {
		if failure.Complaints.Has(result.PortTaken) && pass.Signs.Has(result.HeldPort) {
			return true
		}
		return failure.Signs.Has(result.FolderChanged) && pass.Signs.Has(result.FolderChanged)
	},
	MorePasses: 9, // a test that fails half the time gets through ten once in a thousand
}

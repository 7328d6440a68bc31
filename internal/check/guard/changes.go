package guard

import (
	"slices"

	"github.com/cordon-ci/cordon/internal/result"
	"github.com/cordon-ci/cordon/internal/verdict"
)

// What the guard changes for a test.
const (
	guarded        result.Change = "guard"           // it runs under the guard at all
	tightAlignment result.Change = "tight_alignment" // its allocations are aligned less than CUDA promises
	sharedFill     result.Change = "shared_fill"     // shared memory is filled before its kernels
)

// changes are the guard's rows in the table by which verdicts are given.
var changes = []verdict.Change{{
	Name: tightAlignment, With: "with allocations aligned to 16 bytes", Reveals: true,
	Warning: "it needs the alignment that CUDA promises, so the guard could not see a read of up to 511 bytes past an allocation",
	Suspicion: func(a result.Attempt) verdict.Suspicion {
		if misaligned(a) {
			return verdict.Likely
		}
		return verdict.Possible
	},
	Measured: func(failure, _ result.Attempt) bool { return misaligned(failure) },
}, {
	Name: sharedFill, With: "with shared memory filled",
	Warning: "it passes only if shared memory is not filled",
	Parts:   filledKernels, Bug: func(a result.Attempt) result.Finding { return unwrittenRead(filledKernels(a)) },
}, {
	Name: guarded, With: "under the guard", Screen: "the guard", Reveals: true,
	Warning: "it passes only without the guard",
	Brings:  []result.Change{tightAlignment, sharedFill, result.GuessedOneStream, result.PoolsOff},
	Suspicion: func(a result.Attempt) verdict.Suspicion {
		if hindered(a) && !a.Shared() {
			return verdict.Likely
		}
		return verdict.Possible
	},
	Measured: func(failure, _ result.Attempt) bool { return hindered(failure) },
	Doubt:    doubt,
	Mark:     mark,
}}

// misaligned reports whether the GPU or the driver refused an address that the guard had placed.
func misaligned(a result.Attempt) bool {
	return a.Tripped(result.TripMisaligned) || a.Recording.Has(func(p result.Period) bool { return p.Misaligned })
}

func filledKernels(a result.Attempt) []string {
	if a.Screening == nil {
		return nil
	}
	return a.Screening.Filled
}

// hindered reports whether the guard kept a test from sharing memory with another
// process, or from the last of the GPU's.
func hindered(a result.Attempt) bool { return a.Screening != nil && a.Screening.Hindered }

// doubt says why a test that passed or skipped itself under the guard might not have without.
func doubt(a result.Attempt) string {
	switch {
	case a.Screening != nil && len(a.Screening.Unfaithful) > 0:
		return "under the guard, " + a.Screening.Unfaithful[0]
	case hindered(a):
		return "the guard kept it from sharing or allocating memory"
	}
	return ""
}

// mark says in a result whether the guard checked its test.
func mark(r *result.Result) {
	some := func(is func(result.Attempt) bool) bool { return slices.ContainsFunc(r.Attempts, is) }
	switch {
	case !r.Status.Ran(), !some(func(a result.Attempt) bool { return a.Changes.Has(guarded) }):
	case !some(func(a result.Attempt) bool { return a.Screening != nil && a.Screening.Loaded }):
		r.Guard = result.GuardNotLoaded
	case r.Status.Red(), some(passedGuarded):
		r.Guard = result.GuardOn
	case r.Status != result.Passed: // it saw only a part of the test
		r.Guard = result.GuardOff
	case some(excusesBug):
		r.Guard = result.GuardExcused
	default:
		r.Guard = result.GuardLeftAlone
	}
}

func passedGuarded(a result.Attempt) bool {
	tripped := a.Tripped(result.TripFault, result.TripMisaligned, result.TripDamage)
	return a.Changes.Has(guarded) && a.Status.Ran() && !a.Red() && !tripped
}

func excusesBug(a result.Attempt) bool {
	return a.Purpose == result.Inspect && slices.ContainsFunc(a.Findings, func(f result.Finding) bool { return f.Excused() && !f.IsRefusedCall() })
}

package verdict

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/cordon-ci/cordon/internal/result"
)

// change is a way in which cordon alters a test's world, mostly to save time. A
// test is never blamed for one: before a failure stands, it runs once without.
type change struct {
	// suspected reports whether the change was in force, and may be why the
	// attempt failed.
	suspected func(result.Attempt) bool
	// undo adds to the next attempt's conditions what it takes to be rid of the
	// change. It is nil where [again] has seen to that.
	undo func(failure result.Attempt, next *result.Conditions)
	// doubt says what is left open until the test has run without the change.
	doubt string
	// account explains the failure of a test that then passed.
	account func(h history, failure result.Attempt) explanation
}

// explanation is what became of a failure that did not recur without a change.
// If nothing accounts for it, the test is flaky.
type explanation struct {
	flaky string // the circumstances in which it failed

	warning   string         // set if it is accounted for, and the test passes
	risk      result.Risk    // set if that warning could hide a failure
	unguarded result.Guarded // set if it does so only without the guard
	failure   *result.Result // set if the change has brought a bug to light

	next      *result.Conditions // an attempt that may tell more
	undecided bool               // and until it has, the test has not passed
}

// changes has an entry for each change. Of two that are suspected, the earlier
// one accounts for the failure.
var changes = []change{
	{ // UUIDs in CUDA_VISIBLE_DEVICES.
		suspected: func(a result.Attempt) bool { return a.Status.Red() && a.WantsGPUNumber },
		undo:      func(_ result.Attempt, next *result.Conditions) { next.GPUNumbers = true },
		doubt:     "it expected numbers in CUDA_VISIBLE_DEVICES, and got UUIDs",
		account: func(history, result.Attempt) explanation {
			return explanation{warning: "it reads CUDA_VISIBLE_DEVICES as numbers, and passed when given those in place of UUIDs"}
		},
	},
	{ // Neighbours under MPS, whose faults reach it.
		suspected: hitUnderMPS,
		undo:      alone,
		doubt:     "under MPS, its fault may have come from another test on the GPU",
		account: func(history, result.Attempt) explanation {
			return explanation{warning: "under MPS another test's fault reached it, and it passed alone"}
		},
	},
	{ // Neighbours that take its GPU's memory.
		suspected: func(a result.Attempt) bool { return a.Status.Red() && a.OutOfMemory && a.Crowded },
		undo:      alone,
		doubt:     "it ran out of GPU memory beside other tests",
		account: func(history, result.Attempt) explanation {
			return explanation{warning: "it ran out of GPU memory beside other tests, and passed alone"}
		},
	},
	{ // Other tests in its process, unless they are those that it is meant to follow.
		suspected: func(a result.Attempt) bool {
			return a.Batch && (a.Status.Red() && !a.File && !a.Alike || a.Fault != "")
		},
		undo:  func(a result.Attempt, next *result.Conditions) { next.Solo = a.FaultXid() != 0 },
		doubt: "it failed in a batch",
		account: func(h history, a result.Attempt) explanation {
			polluters, next := h.polluters(a)
			if len(polluters) == 0 {
				return explanation{flaky: "in a batch, and passed alone", next: next}
			}
			return explanation{warning: "it passes alone, but fails in one process after " + someOf(polluters), risk: result.Polluter, next: next}
		},
	},
	{ // The absence of earlier tests of its file, which it may need.
		suspected: func(a result.Attempt) bool {
			sound := a.Fault == "" && len(a.Trips()) == 0 && len(result.Open(a.Findings)) == 0 && excusedFatal(a) == nil
			return a.Apart && sound && (a.Status.Red() || a.Status == result.Skipped)
		},
		undo:  func(_ result.Attempt, next *result.Conditions) { next.File = true },
		doubt: "it ran without earlier tests of its file",
		account: func(history, result.Attempt) explanation {
			return explanation{warning: "it needs earlier tests of its file, and passed after them"}
		},
	},
	{ // The rules and the baseline, which excuse a finding but can't take back its exit code.
		suspected: ExitIsExcused,
		undo:      func(_ result.Attempt, next *result.Conditions) { Mute(next) },
		doubt:     "a host sanitizer changed its exit code, for a suppressed or known finding",
		account: func(history, result.Attempt) explanation {
			return explanation{warning: "a host sanitizer changed its exit code, for a suppressed or known finding; it passed with that check off"}
		},
	},
	{ // One device connection, for a test that turned out to use several streams.
		suspected: result.Attempt.NeedsMoreConnections,
		doubt:     "it uses several streams, which the guard's fast start made wait for each other",
		account: func(history, result.Attempt) explanation {
			return explanation{warning: "it uses several streams, so it was run again without the guard's fast start, and passed"}
		},
	},
	{ // One device connection, as the user asked.
		suspected: func(a result.Attempt) bool { return a.Status.Red() && a.FastStart && !a.OneStream },
		doubt:     "it failed under --fast-start",
		account: func(history, result.Attempt) explanation {
			return explanation{flaky: "under --fast-start, which makes streams wait for each other, and passed without it"}
		},
	},
	{ // Other cases of its entry, which ctest would not have run at the same time in their one folder.
		suspected: func(a result.Attempt) bool {
			// To wait out each timeout again, one at a time, could take hours.
			return a.SharedFolder && (a.FolderChanged || a.PortTaken) && a.Status.Red() && a.Status != result.Timeout && !a.Alike && !a.KilledContext() && !brokeMemory(a)
		},
		undo:    func(_ result.Attempt, next *result.Conditions) { next.OwnFolder = true },
		doubt:   "it failed beside other cases of its entry",
		account: accountForFolder,
	},
	{ // The guard.
		suspected: func(a result.Attempt) bool {
			return a.Guard && (a.Status.Red() || brokeMemory(a) || skippedHindered(a))
		},
		undo:    func(_ result.Attempt, next *result.Conditions) { next.Guard = false },
		doubt:   "it failed under the guard",
		account: accountForGuard,
	},
	{ // Memory pools that are switched off for a tool.
		suspected: mayNeedPools,
		undo:      func(_ result.Attempt, next *result.Conditions) { next.KeepPools = true },
		doubt:     "it failed with memory pools off",
		account:   accountForPools,
	},
}

func alone(_ result.Attempt, next *result.Conditions) { next.Solo = true }

// accountForFolder blames the other cases of a test's entry only if it competes with
// them for something: a port, or a folder that it writes to when it runs by itself.
func accountForFolder(h history, failure result.Attempt) explanation {
	shared := "write to its working folder too"
	switch {
	case failure.PortTaken:
		shared = "may have held its port"
	case !h.trials[len(h.trials)-1].FolderChanged:
		return explanation{flaky: "beside other cases of its entry, and passed without them"}
	}
	return explanation{warning: "it failed beside other cases of its entry, which " + shared + ", and passed without them", risk: result.Collision}
}

func hitUnderMPS(a result.Attempt) bool {
	return a.SharedFaults && (a.Fault != "" || a.Red() && len(a.Xids) > 0)
}

// suspectedChange returns the change that may be why an attempt failed, or nil.
func suspectedChange(a result.Attempt) *change {
	for i, c := range changes {
		if c.suspected(a) {
			return &changes[i]
		}
	}
	return nil
}

// again repeats an attempt with the driver as it comes, in a process of its own
// unless it was made in its file's.
func again(a result.Attempt, purpose result.Purpose) *result.Conditions {
	inFile := a.File && a.Batch && !a.Apart
	return &result.Conditions{
		Purpose: purpose, File: inFile, Solo: a.Solo && (!a.Batch || inFile), Afresh: a.Afresh || purpose == result.Retry,
		Guard: a.Guard, KeepPools: a.KeepPools, OwnFolder: a.OwnFolder, GPUNumbers: a.GPUNumbers, AllReports: a.AllReports, SkipKernels: a.SkipKernels,
	}
}

// inDoubt is the verdict on a test if the run ends before a doubt about this
// attempt is settled.
func inDoubt(a result.Attempt, doubt string) result.Result {
	return from(a, result.NotRun, "the run ended before it could be tried again: "+doubt)
}

// maxSkipKernels bounds the reruns that skip-kernel rules can cause.
const maxSkipKernels = 16

// doubt returns the attempt that would settle what the last one leaves open,
// and what that is. An attempt is in doubt if not all of it was seen, or if a
// change may have made it fail.
func (h history) doubt(last result.Attempt) (*result.Conditions, string) {
	next, c := again(last, result.Confirm), suspectedChange(last)
	switch unseen := h.seeMore(last, next); {
	case last.Batch && c != nil: // that comes first
	case unseen != "":
		return next, unseen
	case last.FaultXid() != 0 && !h.ExpectFault && last.Fault == "" && excusedFatal(last) == nil && !brokeMemory(last):
		next.Solo = true
		return next, fmt.Sprintf("its GPU raised Xid %d", last.FaultXid())
	case c == nil:
		return nil, ""
	}
	if c.undo != nil {
		c.undo(last, next)
	}
	return next, c.doubt
}

// seeMore sets the next attempt's tool to see what it could not in the last. It
// returns what kept it from that, or "" if nothing did.
func (h history) seeMore(last result.Attempt, next *result.Conditions) string {
	next.SkipKernels = last.SkipKernels
	if h.SkipKernels != nil && len(last.SkipKernels) < maxSkipKernels {
		next.SkipKernels = slices.Compact(slices.Sorted(slices.Values(slices.Concat(last.SkipKernels, h.SkipKernels(last.Findings)))))
	}
	switch {
	case len(next.SkipKernels) > len(last.SkipKernels):
		return "a rule skips one of its kernels"
	case last.Overflow && !last.AllReports:
		next.AllReports = true
		return "the sanitizer reached its print limit"
	}
	return ""
}

// explain accounts for the failures that came before a good last attempt.
func (h history) explain(r result.Result) (_ result.Result, next *result.Conditions) {
	last := h.trials[len(h.trials)-1]
	for i, a := range h.trials[:len(h.trials)-1] {
		failure, after := h.own(a), h.trials[i+1]
		switch {
		case skippedHindered(a) && !last.Guard && r.Status.Ran(): // the guard accounts for that
		case !failure.Status.Red() && !brokeMemory(a) && !mayNeedPools(a), a.Overflow && !a.Status.Red(), excusedFatal(a) != nil:
			continue
		case a.PoolsOff && last.KeepPools && after.Status.Red(),
			a.Guard && !last.Guard && (after.Guard || after.Status.Red() && suspectedChange(after) == nil):
			continue // it failed the next time too, and that is the failure to explain
		}
		e := explanation{flaky: "once, and passed when run again"}
		if c := suspectedChange(a); c != nil {
			e = c.account(h, a)
		}
		if e.next != nil {
			next = e.next
		}
		switch {
		case e.failure != nil:
			return *e.failure, nil
		case e.undecided:
			return inDoubt(a, suspectedChange(a).doubt), next
		case e.warning != "":
			r.Guard, r.Warnings = cmp.Or(e.unguarded, r.Guard), append(r.Warnings, e.warning)
			if e.risk != "" {
				r.Risks = append(r.Risks, e.risk)
			}
		case r.Status != result.Flaky:
			r.Status, r.Log = result.Flaky, a.Log
			r.Message = lines(pastTense(failure.Status)+" "+e.flaky, failure.Message)
		}
	}
	return r, next
}

func pastTense(s result.Status) string {
	switch s {
	case result.Timeout:
		return "timed out"
	case result.Error:
		return "could not be judged"
	}
	return string(s)
}

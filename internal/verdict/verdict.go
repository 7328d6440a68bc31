// Package verdict holds cordon's judgement, as pure functions: from a test's
// attempts to its result or its next attempt, and from results to a run's end.
//
// # Terms
//
// A trial is an attempt that ran to an end, and has a say in the verdict. A
// probe runs a test after some others, to find its polluter: the one that makes
// it fail in a shared process. A diagnosis runs a test that has failed again,
// only to name the kernel at fault.
//
// Evidence is a finding or a GPU fault that can only be one test's. No later
// attempt takes it back. A possible incident is one that could be any of several
// tests'; it fails the run unless one of them is then blamed.
//
// A change is something that cordon does to a test's world, such as sharing its
// GPU. A failure is in doubt until the test has run without the change.
//
// The guard is such a change, and a trip is a sign of a bug that it saw. A
// judgement then runs the test under a tool, and a recurrence runs it under the
// guard again.
package verdict

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/cordon-ci/cordon/internal/result"
)

// Policy is what a run allows for one test.
type Policy struct {
	Retries     int
	ExpectFault bool                 // the test faults on purpose
	XFail       *result.KnownFailure // set if it is expected to fail
	Fixture     bool                 // other tests need it
	Diagnose    bool                 // a fault or crash may be run again to find its kernel
	// FaultTool is the tool that names the kernel behind a fault. It is empty
	// if none is at hand, and a diagnosis then makes do with blocking launches.
	FaultTool string
	// UninitializedTool finds reads of memory that nothing wrote, if it is at hand.
	UninitializedTool string
	// Guard is what the result says of the guard if no attempt was under it.
	Guard result.Guarded
	// SkipKernels returns the kernels that rules want uninstrumented, given
	// these findings. It may be nil.
	SkipKernels func([]result.Finding) []string
}

// Decide returns the verdict on a test if no more attempts are made, and the
// attempt to make next, if any. Of the result's Test, it sets only XFail.
func Decide(p Policy, attempts []result.Attempt) (result.Result, *result.Conditions) {
	h := newHistory(p, attempts)
	r, next := h.judge()
	if excused := h.applyKnownFailure(&r, next); excused {
		next = nil
	}
	if next == nil && r.Status.Red() {
		next = h.nextDiagnosis(r)
	}
	r.Findings = append(r.Findings, h.skipped()...)
	if len(result.Open(r.Findings)) == 0 {
		r.Findings = append(r.Findings, h.excusedBugs()...)
	}
	h.markGuarded(&r)
	h.markPools(&r)
	h.markRisks(&r)
	h.applyDiagnosis(&r)
	r.Cause = cause(r, attempts)
	r.Attempts = attempts
	return r, next
}

// history is a test's attempts, sorted by what they can prove.
type history struct {
	Policy
	trials      []result.Attempt // ran to an end, and count towards the verdict
	probes      []result.Attempt
	diagnoses   []result.Attempt
	judgements  []result.Attempt
	recurrences []result.Attempt // under the guard
	poolChecks  []result.Attempt // with pools off again, after a pass with them on
	unjudged    []result.Attempt // void or interrupted
}

func newHistory(p Policy, attempts []result.Attempt) history {
	h := history{Policy: p}
	for _, a := range attempts {
		switch {
		case a.Purpose == result.Diagnose:
			h.diagnoses = append(h.diagnoses, a)
		case a.Void != "", a.Status == result.NotRun && (a.Batch || !a.Red()):
			h.unjudged = append(h.unjudged, a)
		case a.Purpose == result.Probe:
			h.probes = append(h.probes, a)
		case a.Purpose == result.Judge:
			h.judgements = append(h.judgements, a)
		case a.Purpose == result.Recur && !a.Guard:
			h.poolChecks = append(h.poolChecks, a)
		case a.Purpose == result.Recur:
			h.recurrences = append(h.recurrences, a)
		default:
			h.trials = append(h.trials, a)
		}
	}
	return h
}

// maxUnjudged ends the attempts at a test that takes the machine down each time.
const maxUnjudged = 3

func (h history) judge() (result.Result, *result.Conditions) {
	r, next := h.weigh()
	if n := len(h.unjudged); next != nil && n >= maxUnjudged {
		if !r.Status.Red() {
			r.Status, r.Message = result.Error, fmt.Sprintf("it could not be judged in %d attempts; the last one ended with: %s", n, h.unjudged[n-1].Void)
		}
		return r, nil
	}
	return r, next
}

func (h history) weigh() (result.Result, *result.Conditions) {
	if len(h.trials) == 0 {
		if len(h.unjudged) == 0 {
			return result.Result{Status: result.NotRun}, &result.Conditions{Purpose: result.First}
		}
		last := h.unjudged[len(h.unjudged)-1]
		r := from(last, result.NotRun, cmp.Or(last.Void, last.Message))
		// It may have been its parent that failed, unless it was cut short for its streams.
		return r, &result.Conditions{
			Purpose: result.Confirm, Solo: last.Solo, Guard: last.Guard, GPUNumbers: last.GPUNumbers, Afresh: !last.OneStream,
		}
	}
	if r, next, decided := h.judgeTrip(); decided {
		return r, next
	}
	last := h.trials[len(h.trials)-1]
	r, proven := h.evidence()
	next, doubt := h.doubt(last)
	switch {
	case proven && (next == nil || !last.FastStart):
		return r, nil
	case proven:
		return r, next
	case next != nil:
		return inDoubt(last, doubt), next
	}
	r = h.own(last)
	if failure, failed := h.batchFailure(); failed && r.Status == result.Skipped {
		// A test that needs another to have run before it, say, proves nothing alone.
		r = h.own(failure)
		r.Warnings = append(r.Warnings, "it failed in a batch, and that failure counts because it skipped itself when run alone: "+last.Message)
		return r, nil
	}
	if !r.Status.Red() {
		return h.explain(r)
	}
	if h.count(result.Retry) < h.Retries {
		next = again(last, result.Retry)
	}
	return r, next
}

// batchFailure returns the last trial that failed in a batch, on a healthy GPU.
func (h history) batchFailure() (result.Attempt, bool) {
	for _, a := range slices.Backward(h.trials) {
		if a.Batch && a.Status.Red() && a.Fault == "" && a.FaultXid() == 0 && !a.OutOfMemory {
			return a, true
		}
	}
	return result.Attempt{}, false
}

func (h history) count(purpose result.Purpose) (n int) {
	for _, a := range h.trials {
		if a.Purpose == purpose {
			n++
		}
	}
	return n
}

func from(a result.Attempt, status result.Status, message string) result.Result {
	return result.Result{
		Status: status, Message: message, Duration: a.Duration, Log: a.Log, Details: a.Details,
		Findings: slices.Clone(a.Findings), Warnings: slices.Clone(a.Warnings),
	}
}

func lines(parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(s string) bool { return s == "" }), "\n")
}

// own is the verdict of one attempt with no evidence against it.
func (h history) own(a result.Attempt) result.Result {
	if f := excusedFatal(a); f != nil && !h.ExpectFault {
		by, remedy := "the baseline", "fix it, or give it a rule with action: skip-kernel"
		if f.SuppressedBy != "" {
			by, remedy = "rule "+f.SuppressedBy, "use action: skip-kernel, or expect-fault if the test means to fault"
		}
		if slices.Contains(a.SkipKernels, f.Kernel) {
			remedy = "it does so even with its kernel skipped, so fix it, or use expect-fault if the test means to fault"
		}
		return from(a, result.Error, fmt.Sprintf("%s ignores %s, but that killed the CUDA context, so the rest went unchecked; %s", by, f, remedy))
	}
	if a.Unchecked != "" && !a.Status.Red() && a.Status != result.Skipped {
		return from(a, result.Error, "not checked: "+a.Unchecked)
	}
	r := from(a, a.Status, a.Message)
	if a.Unchecked != "" && a.Status.Red() && a.Status != result.Timeout {
		r.Message = lines(r.Message, "not checked: "+a.Unchecked)
	}
	if a.Fault == result.AssertFault && !a.Status.Red() && !h.ExpectFault {
		r.Warnings = append(r.Warnings, "a device assert fired during this test")
	}
	return r
}

// skipped returns the findings for which kernels were left out of the last attempt.
func (h history) skipped() (findings []result.Finding) {
	for i := 1; i < len(h.trials); i++ {
		before, after := h.trials[i-1], h.trials[i]
		newlySkipped := func(name string) bool {
			return slices.Contains(after.SkipKernels, name) && !slices.Contains(before.SkipKernels, name)
		}
		for _, f := range before.Findings {
			names := []string{f.Kernel}
			if h.SkipKernels != nil { // which may name just some instances of a template
				names = append(names, h.SkipKernels([]result.Finding{f})...)
			}
			if f.Excused() && slices.ContainsFunc(names, newlySkipped) {
				findings = append(findings, f)
			}
		}
	}
	return findings
}

// someOf names a few of the ids.
func someOf(ids []string) string {
	const named = 5
	if len(ids) > named {
		return fmt.Sprintf("%s and %d more", strings.Join(ids[:named], ", "), len(ids)-named)
	}
	return strings.Join(ids, ", ")
}

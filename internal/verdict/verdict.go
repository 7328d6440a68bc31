package verdict

import (
	"fmt"
	"slices"
	"strings"

	"github.com/cordon-ci/cordon/internal/result"
)

// Policy is what a run allows for one test.
type Policy struct {
	Changes     []Change // the rows that the run's checkers bring
	Retries     int
	ExpectFault bool                 // the test faults on purpose
	XFail       *result.KnownFailure // set if it is expected to fail
	Fixture     bool                 // other tests need it
	Sharded     bool                 // other runs have some tests of its suite
	Diagnose    bool                 // a fault or crash may be run again to find its kernel
	// OnlyFindings is set if nothing else is reported, so that it is no use to look for the
	// earlier test that makes this one fail in a batch.
	OnlyFindings bool
	// FaultTool is the tool that names the kernel behind a fault. It is empty
	// if none is at hand, and a diagnosis then makes do with blocking launches.
	FaultTool string
	// UninitializedTool finds reads of memory that nothing wrote, if it is at hand.
	UninitializedTool string
	// SkipKernels returns the kernels that rules want uninstrumented, given
	// these findings. It may be nil.
	SkipKernels func([]result.Finding) []string
	// Excuse applies the rules and the baseline to findings that no attempt has. It may be nil.
	Excuse func([]result.Finding) []result.Finding
}

// Decide returns the verdict on a test if no more attempts are made, and the
// attempt to make next, if any. Of the result's Test, it sets only XFail.
func Decide(p Policy, attempts []result.Attempt) (result.Result, *result.Conditions) {
	q := newInquiry(p, attempts)
	r := q.verdict()
	r.XFail, r.Attempts = p.XFail, attempts
	if !q.waiting() {
		q.applyKnownFailure(&r)
		q.retry(r)
		q.diagnose(r)
		q.probe()
	}
	r.Findings = append(r.Findings, q.skipped()...)
	if len(result.Open(r.Findings)) == 0 {
		r.Findings = append(r.Findings, q.excusedBugs()...)
	}
	for _, c := range q.changes {
		if c.Mark != nil {
			c.Mark(&r)
		}
	}
	q.markRisks(&r)
	q.applyDiagnosis(&r)
	r.Cause = cause(r)
	return r, q.next
}

// verdict holds the inquiry, as far as the attempts go, and returns what it comes to.
func (q *inquiry) verdict() result.Result {
	// A fault that was provoked stands like any other, but the inquiry goes on to name its cause.
	evident, found := q.evidence()
	if q.certain = found; found && !q.provoked() {
		return evident
	}
	q.inspectTrip()
	for a := range q.untaken() {
		q.settle(a)
	}
	q.holdToTrip()
	q.provoke()

	switch bugs, in := q.bugs(); {
	case len(result.Open(bugs)) > 0 && !q.waiting():
		r := from(in, failureOf(in), lines(describe(result.Open(bugs)), redMessage(in)))
		if r.Findings = bugs; found {
			r.Findings = append(r.Findings, evident.Findings...)
		}
		return r
	case found:
		return evident
	case q.failure != nil && q.isFlaky():
		return q.flaky()
	case q.failure != nil:
		return q.failed()
	case q.abandoned != "":
		return result.Result{Status: result.Error, Message: q.abandoned}
	case q.waiting() || len(q.attempts) == 0:
		return q.unfinished()
	}
	return q.passed()
}

// isFlaky reports whether the test passed within the retries that the user asked for.
// Every run counts as a try, so that cordon's own reruns give it no extra chance.
func (q *inquiry) isFlaky() bool {
	return q.Retries > 0 && q.pass != nil && q.tries <= q.Retries && !q.certain
}

// retry asks for one more try at a test that has failed, if it has one left.
func (q *inquiry) retry(r result.Result) {
	if r.Status.Red() && q.pass == nil && q.tries <= q.Retries && !q.certain {
		q.ask(rerun{purpose: result.Retry, need: result.NeedsNewProcess}.after(q.latest))
	}
}

func (q *inquiry) flaky() result.Result {
	r, failure := q.own(*q.pass), q.own(*q.failure)
	r.Status, r.Log = result.Flaky, failure.Log
	r.Message = lines(pastTense(failure.Status)+" once, and passed when run again", failure.Message)
	return r
}

func pastTense(s result.Status) string {
	switch s {
	case result.Timeout:
		return "timed out"
	case result.Error:
		return "could not be judged"
	}
	return string(result.Failed)
}

// failed returns the verdict on a test whose failure stands.
func (q *inquiry) failed() result.Result {
	a := *q.failure
	r := q.own(a)
	if !r.Status.Red() {
		r.Status, r.Message = result.Failed, ""
	}
	if open := result.Open(a.Findings); len(open) > 0 {
		r.Message = lines(describe(open), r.Message)
	}
	if trip, tripped := q.openTrip(); tripped {
		r.Message = lines(q.saw(trip), r.Message)
	}
	switch {
	case a.Purpose == result.Provoke:
		r.Diagnosis = q.describeFailure(a) + ", but not every time: look for a race"
	case q.pass != nil && q.certain:
		r.Diagnosis = "it did not recur when the test was run again: look for a race, or for data that differs between runs"
	case q.pass != nil:
		r.Diagnosis = "it did not recur when the test was run again, and nothing that cordon changed accounts for it: look for a race, or allow for it with --retries"
	case q.latest.Status == result.Skipped:
		r.Warnings = append(r.Warnings, "the failure counts, since the test skipped itself when it was run again: "+q.latest.Message)
	}
	return r
}

// unfinished returns the verdict on a test if the run ends before its next attempt.
func (q *inquiry) unfinished() result.Result {
	if len(q.attempts) == 0 {
		return result.Result{Status: result.NotRun}
	}
	last := q.attempts[len(q.attempts)-1]
	if i := slices.IndexFunc(q.attempts, func(a result.Attempt) bool { return !isVoid(a) && q.fails(a) }); i >= 0 {
		return from(q.attempts[i], result.NotRun, "the run ended before it could be tried again: "+q.describeFailure(q.attempts[i]))
	}
	if isVoid(last) {
		return from(last, result.NotRun, whyVoid(last))
	}
	return from(last, result.NotRun, "the run ended before it could be tried again: "+q.doubt)
}

// passed returns the verdict on a test with no failure that stands. It may have skipped itself.
func (q *inquiry) passed() result.Result {
	r := q.own(q.latest)
	if i := slices.IndexFunc(q.attempts, func(a result.Attempt) bool { return a.Status == result.Flaky }); i >= 0 && r.Status == result.Passed {
		r.Status, r.Message = result.Flaky, q.attempts[i].Message // its framework ran it again, as the user asked
	}
	for _, c := range q.causes {
		warning := q.explain(c)
		if slices.Contains(r.Warnings, warning) {
			continue
		}
		if r.Warnings = append(r.Warnings, warning); c.Risk != "" {
			r.Risks = append(r.Risks, c.Risk)
		}
	}
	excused, _ := q.bugs()
	r.Findings, r.Warnings = append(r.Findings, excused...), append(r.Warnings, q.remarks...)
	return r
}

// own is the verdict of one attempt with no evidence against it.
func (q *inquiry) own(a result.Attempt) result.Result {
	if f := excusedFatal(a); f != nil && !q.ExpectFault {
		return from(a, result.Error, cannotIgnore(*f, a))
	}
	r := from(a, a.Status, a.Message)
	switch {
	case a.Unchecked == "", a.Status == result.Skipped, a.Status == result.Timeout:
	case a.Status.Red():
		r.Message = lines(r.Message, "not checked: "+a.Unchecked)
	default:
		return from(a, result.Error, "not checked: "+a.Unchecked)
	}
	if q.Sharded && lacksDependency(a) && a.Needs.Has(result.NeedsSuite) {
		return from(a, result.Error, "it depends on a test that this shard did not run; --isolate file keeps a file in one shard")
	}
	if a.Fault == result.AssertFault && !a.Status.Red() && !q.ExpectFault {
		r.Warnings = append(r.Warnings, "a device assert fired during this test")
	}
	return r
}

// cannotIgnore says why a test that has this excused finding can't be judged.
func cannotIgnore(f result.Finding, a result.Attempt) string {
	by, remedy := "the baseline", "fix it, or give it a rule with action: skip-kernel"
	if f.SuppressedBy != "" {
		by, remedy = "rule "+f.SuppressedBy, "use action: skip-kernel, or expect-fault if the test means to fault"
	}
	if slices.Contains(a.SkipKernels, f.Kernel) {
		remedy = "it does so even with its kernel skipped, so fix it, or use expect-fault if the test means to fault"
	}
	return fmt.Sprintf("%s ignores %s, but that killed the CUDA context, so the rest went unchecked; %s", by, f, remedy)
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

// someOf names a few of the ids.
func someOf(ids []string) string {
	const named = 5
	if len(ids) > named {
		return fmt.Sprintf("%s and %d more", strings.Join(ids[:named], ", "), len(ids)-named)
	}
	return strings.Join(ids, ", ")
}

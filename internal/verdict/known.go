package verdict

import (
	"slices"

	"github.com/cordon-ci/cordon/internal/result"
)

// applyKnownFailure changes the verdict on a test that is expected to fail. An excused
// failure needs no retry and no diagnosis.
func (q *inquiry) applyKnownFailure(r *result.Result) {
	if !q.XFail.Holds() {
		return
	}
	switch why := q.inexcusable(*r); {
	case r.Status == result.Passed:
		r.Warnings = append(r.Warnings, "it is marked xfail at "+q.XFail.Where+", but passed: "+headline(q.XFail.Reason))
		r.Risks = append(r.Risks, result.UnexpectedPass)
	case !r.Status.Red() && r.Status != result.Flaky:
	case why != "":
		r.Warnings = append(r.Warnings, "it is marked xfail, but "+why)
	default:
		r.Status, r.Message, r.Diagnosis = result.XFailed, lines(q.XFail.Reason, r.Message), ""
	}
}

// Inexcusable says why xfail would not excuse a test's failure, or returns "".
func Inexcusable(r result.Result) string {
	return newInquiry(Policy{Fixture: r.Fixture}, r.Attempts).inexcusable(r)
}

func (q *inquiry) inexcusable(r result.Result) string {
	tries := q.allTries()
	if len(tries) == 0 {
		return "xfail covers only a test that ran"
	}
	last := tries[len(tries)-1]
	_, proven := q.evidence()
	_, tripped := q.openTrip()
	asserted := slices.ContainsFunc(tries, func(a result.Attempt) bool { return a.Status.Red() && a.Fault == result.AssertFault })
	switch {
	case len(result.Open(r.Findings)) > 0:
		return "xfail does not cover a finding; write a suppression rule for it"
	case proven, tripped, !q.ExpectFault && (asserted || excusedFatal(last) != nil):
		return "xfail does not cover a GPU fault; use expect-fault if the test means to fault"
	case last.Unchecked != "" && (last.Status != result.Timeout || last.Signs.Has(result.Overflow)):
		return "xfail does not cover a test that the sanitizer could not check, since that could hide a finding"
	case q.Fixture:
		return "xfail does not cover a fixture, since other tests need it"
	}
	return ""
}

package verdict

import (
	"github.com/cordon-ci/cordon/internal/result"
)

// applyKnownFailure changes the verdict on a test that is expected to fail, once
// no doubt is left. It reports whether it has excused a failure, which then needs
// no retry and no diagnosis.
func (h history) applyKnownFailure(r *result.Result, next *result.Conditions) (excused bool) {
	if r.XFail = h.XFail; !h.XFail.Holds() || next != nil && next.Purpose != result.Retry {
		return false
	}
	switch why := h.inexcusable(*r); {
	case r.Status == result.Passed:
		r.Warnings = append(r.Warnings, "it is marked xfail at "+h.XFail.Where+", but passed: "+headline(h.XFail.Reason))
		r.Risks = append(r.Risks, result.UnexpectedPass)
	case !r.Status.Red() && r.Status != result.Flaky:
	case why != "":
		r.Warnings = append(r.Warnings, "it is marked xfail, but "+why)
	default:
		r.Status, r.Message = result.XFailed, lines(h.XFail.Reason, r.Message)
		return true
	}
	return false
}

// Inexcusable says why xfail would not excuse a test's failure, or returns "".
func Inexcusable(r result.Result) string {
	return newHistory(Policy{Fixture: r.Fixture}, r.Attempts).inexcusable(r)
}

func (h history) inexcusable(r result.Result) string {
	const fault = "xfail does not cover a GPU fault; use expect-fault if the test means to fault"
	if len(h.trials) == 0 {
		return "xfail covers only a test that ran"
	}
	last := h.trials[len(h.trials)-1]
	_, proven := h.evidence()
	trip, tripped := h.firstTrip()
	switch {
	case len(result.Open(r.Findings)) > 0:
		return "xfail does not cover a finding; write a suppression rule for it"
	case proven, excusedFatal(last) != nil && !h.ExpectFault:
		return fault
	case tripped && brokeMemory(trip) && r.Status.Red() && len(h.excusedBugs()) == 0:
		return fault
	case last.Unchecked != "" && (last.Status != result.Timeout || last.Overflow):
		return "xfail does not cover a test that the sanitizer could not check, since that could hide a finding"
	case h.Fixture:
		return "xfail does not cover a fixture, since other tests need it"
	}
	return ""
}

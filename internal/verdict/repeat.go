package verdict

import (
	"fmt"
	"slices"

	"github.com/cordon-ci/cordon/internal/result"
)

// keptFailures is how many failing copies of a test keep their attempts.
const keptFailures = 10

// Repeat adds the verdict on one more copy of a test to the verdict on the
// copies so far, which starts as the zero Result. Any failing copy fails it.
// A test that is expected to fail has done so if any copy has.
func Repeat(sum, one result.Result) result.Result {
	if sum.Repeats == nil {
		sum.Status, sum.Repeats = result.NotRun, &result.Repeats{}
	}
	if one.Status == result.NotRun {
		return sum
	}
	spent := one.TotalDuration()
	if failure, failed := failedByChance(sum, one); failed {
		one = failure
	}
	count, findings := *sum.Repeats, slices.Concat(sum.Findings, one.Findings)
	count.Runs++
	count.Duration = (count.Duration + spent).Rounded()
	switch failed := one.Status.Red() || one.Status == result.Flaky; {
	case failed && count.Failures == 0:
		count.Failures++
		sum = one
		sum.Status = result.Failed
	case failed:
		if count.Failures++; count.Failures <= keptFailures {
			sum.Attempts = slices.Concat(sum.Attempts, one.Attempts)
		}
		if sum.Diagnosis == "" {
			sum.Diagnosis = one.Diagnosis
		}
		for _, f := range result.Open(one.Findings) {
			if !hasBug(sum.Findings, f) {
				sum.Findings = append(sum.Findings, f)
			}
		}
	case !sum.Status.Ran(), sum.Status == result.Passed && one.Status == result.XFailed:
		sum = one
	}
	for _, f := range findings {
		if f.Warns() && !hasBug(sum.Findings, f) {
			sum.Findings = append(sum.Findings, f)
			warnOf(&sum, f)
		}
	}
	if one.Status == result.XFailed {
		count.XFailed++
	}
	sum.Repeats = &count
	return sum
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
	r := from(a.Attempts[0], result.Failed, a.Attempts[0].Message)
	r.Attempts, r.XFail = a.Attempts, a.XFail
	r.Cause = cause(r)
	return r, true
}

// EndRepeats closes the sum of a test that was to run the wanted number of
// times; 0 means as often as there was time for.
func EndRepeats(sum result.Result, wanted int) result.Result {
	switch count := sum.Repeats; {
	case count == nil:
		sum.Status = result.NotRun
	case count.Failures > 0:
		sum.Message = fmt.Sprintf("failed %d of %d runs: %s", count.Failures, count.Runs, sum.Message)
	case count.Runs > 0 && count.Runs < wanted:
		sum.Status, sum.Message = result.NotRun, fmt.Sprintf("the run ended after %d of %d repeats, none failing", count.Runs, wanted)
	}
	return sum
}

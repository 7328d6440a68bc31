package verdict

import (
	"testing"

	"github.com/cordon-ci/cordon/internal/result"
)

func TestTheGuardScreensAndAToolJudges(t *testing.T) {
	const on, off, alone = result.GuardOn, result.GuardOff, result.GuardLeftAlone
	tools := Policy{Diagnose: true, FaultTool: "memcheck", UninitializedTool: "initcheck"}
	skipping, retrying, bare := tools, tools, Policy{Diagnose: true}
	skipping.SkipKernels, retrying.Retries = skipVendor, 1
	for _, c := range []struct {
		policy Policy
		story  string
		status result.Status
		guard  result.Guarded
		says   string
	}{
		{tools, "first: passed guard guess", result.Passed, on, ""},
		{tools, "first: passed guard unloaded", result.Passed, result.GuardNotLoaded, ""},
		{tools, "first: passed guard assert", result.Passed, on, "a device assert fired"},

		// A trip.
		{retrying, "first: passed guard damage, memcheck: passed overrun", result.Failed, on, "invalid-write in k"},
		{tools, "first: crashed guard fault, memcheck: failed overrun", result.Crashed, on, "invalid-write in k"},
		{tools, "first: passed guard damage, memcheck: passed probing, recur: passed damage, confirm: passed", result.Passed, alone, "no bug was found"},
		{tools, "first: failed guard fault, memcheck: passed, recur: failed fault, confirm: failed", result.Failed, on, ""},
		{tools, "first: failed guard fault, memcheck: passed, recur: failed oom, recur: failed fault, confirm: passed", result.Passed, alone, "no bug was found"},
		{retrying, "first: failed guard fault, memcheck: passed, recur: passed", result.Failed, on, "not when the test was run again"},
		{tools, "first: failed guard oom damage, memcheck: passed, recur: failed fault, confirm: passed", result.Failed, on, "not when the test was run again"},
		{tools, "first: passed guard damage, memcheck: passed overflow, memcheck: passed overrun", result.Failed, on, "invalid-write"},
		{tools, "first: failed guard fault, memcheck: failed excused, confirm: passed", result.Passed, result.GuardExcused, "which is suppressed or known"},
		{skipping, "first: failed guard fault, memcheck: failed excused, memcheck: failed overrun", result.Failed, on, "invalid-write"},
		{tools, "first: passed guard xid, confirm: passed xid, memcheck: passed overrun", result.Failed, on, "Xid 31"},
		{tools, "first: failed guard batch fault, confirm: failed fault, memcheck: failed overrun", result.Failed, on, "invalid-write"},
		{tools, "first: passed guard failed-launch, memcheck: passed unnoticed", result.Failed, on, "cudaErrorInvalidValue"},
		{tools, "first: passed guard failed-launch, memcheck: passed probing", result.Passed, on, ""},

		// A trip, with no tool that works.
		{bare, "first: failed guard fault, recur: failed fault overrun", result.Failed, on, "needs a working compute-sanitizer"},
		{tools, "first: failed guard fault, memcheck: error unchecked, recur: failed fault overrun", result.Failed, on, "invalid-write"},
		{tools, "first: passed guard fault, memcheck: failed, recur: passed fault overrun", result.Failed, on, "did not pass under memcheck"},
		{bare, "first: failed guard fault, recur: failed fault, confirm: passed", result.Passed, alone, "no bug was found"},
		{bare, "first: passed guard failed-launch", result.Passed, on, "whether the test noticed"},

		// Any other failure.
		{tools, "first: failed guard guess, confirm: failed", result.Failed, on, ""},
		{tools, "first: failed guard, confirm: failed otherwise, initcheck: failed leak", result.Failed, on, "its result changes under the guard"},
		{tools, "first: crashed guard, confirm: crashed, diagnose: crashed", result.Crashed, on, "host code"},
		{tools, "first: failed guard, confirm: passed, recur: passed", result.Flaky, on, "once"},
		{retrying, "first: failed guard, confirm: failed, retry: passed", result.Flaky, off, "once"},
		{tools, "first: failed guard hindered, confirm: passed", result.Passed, alone, "does not work under the guard"},
		{tools, "first: skipped guard hindered, confirm: passed", result.Passed, alone, "does not work under the guard"},
		{tools, "first: skipped guard hindered, confirm: failed", result.Failed, off, ""},
		{tools, "first: skipped guard hindered, confirm: skipped", result.Skipped, "", ""},
		{tools, "first: failed guard, confirm: passed, recur: failed, memcheck: failed excused", result.Passed, result.GuardExcused, "which is suppressed or known"},
		{tools, "first: failed guard, confirm: passed, recur: failed, memcheck: failed overrun", result.Failed, on, "invalid-write"},
		{tools, "first: failed guard, confirm: passed, recur: failed, memcheck: failed", result.Passed, alone, "memory pools"},
		{tools, "first: failed guard, confirm: passed, recur: failed, memcheck: failed probing", result.Passed, alone, "memory pools"},
		{tools, "first: failed guard, confirm: passed, recur: failed, memcheck: failed long-copy", result.Failed, on, "in cudaMemcpyAsync"},
		{tools, "first: failed guard, confirm: passed, recur: failed, memcheck: passed long-copy, initcheck: passed", result.Passed, alone, "no bug was found"},
		{tools, "first: failed guard, confirm: passed, recur: failed, memcheck: passed, initcheck: passed leak", result.Failed, on, "0xFF"},
		{tools, "first: timeout guard, confirm: passed, recur: timeout, memcheck: passed, initcheck: passed", result.Passed, alone, "no bug was found"},
		{tools, "first: failed guard fast, confirm: failed, confirm: passed, recur: failed, memcheck: failed", result.Passed, alone, ""},

		// A wrong guess at its streams.
		{tools, "first: passed guard guess streams, confirm: passed streams", result.Passed, on, ""},
		{tools, "first: timeout guard guess streams, confirm: passed streams", result.Passed, on, "without the guard's fast start"},
		{tools, "first: notrun guard guess void, confirm: passed streams", result.Passed, on, ""},
	} {
		t.Run(c.story, func(t *testing.T) {
			if r := tell(t, c.policy, c.story, c.status, c.says); r.Guard != c.guard {
				t.Errorf("it is marked %q, want %q", r.Guard, c.guard)
			}
		})
	}
}

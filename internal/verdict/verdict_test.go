package verdict_test

import (
	"strings"
	"testing"

	"github.com/cordon-ci/cordon/internal/result"
	"github.com/cordon-ci/cordon/internal/verdict"
)

type tale struct {
	policy verdict.Policy
	story  string // each attempt that Decide must ask for, and how it goes
	status result.Status
	says   string
}

func tellAll(t *testing.T, tales []tale) {
	for _, c := range tales {
		t.Run(c.story, func(t *testing.T) { tell(t, c.policy, c.story, c.status, c.says) })
	}
}

var (
	plain    = verdict.Policy{}
	retrying = verdict.Policy{Retries: 2}
	tools    = verdict.Policy{Diagnose: true, FaultTool: "memcheck", UninitializedTool: "initcheck"}
)

func TestEvidenceAndUncheckedAttempts(t *testing.T) {
	skipping := verdict.Policy{SkipKernels: skipVendor}
	tellAll(t, []tale{
		{retrying, "first: passed noise", result.Passed, ""},
		{retrying, "first: skipped unchecked", result.Skipped, ""},
		{retrying, "first: passed leak", result.Failed, "memcheck: leak"},
		{retrying, "first: failed, retry: passed fault", result.Failed, "never checked for"},
		{retrying, "first: passed assert", result.Passed, "a device assert fired"},
		{verdict.Policy{ExpectFault: true}, "first: passed fault xid", result.Passed, ""},
		{plain, "tool: passed unchecked", result.Error, "not checked: no summary"},
		{plain, "first: passed overflow, confirm +all_reports: passed", result.Passed, ""},
		{plain, "first: failed overflow, confirm +all_reports: passed", result.Failed, ""},
		{plain, "first: passed excused xid", result.Error, "use action: skip-kernel"},
		{skipping, "first: failed excused, confirm: passed", result.Passed, ""},
		{skipping, "first: failed excused, confirm: failed excused", result.Error, "even with its kernel skipped"},
		{plain, "gpu: passed xid, confirm -shared_gpu: passed", result.Passed, ""},
		{plain, "gpu: passed xid, confirm -shared_gpu: passed xid", result.Failed, "alone on its GPU"},
		{plain, "first: failed void, confirm +afresh: passed", result.Passed, ""},
		{plain, "first: failed void, confirm: failed void, confirm: failed void", result.Error, "could not be judged in 3 attempts"},
	})
}

func TestOnlyARetryThatTheUserAskedForMakesAFailureFlaky(t *testing.T) {
	once := verdict.Policy{Retries: 1}
	tellAll(t, []tale{
		{retrying, "first: timeout, retry +afresh: passed", result.Flaky, "timed out once"},
		{retrying, "first: failed, retry: failed, retry: crashed", result.Crashed, ""},
		{retrying, "first: failed, retry: skipped, retry: skipped", result.Failed, "skipped itself"},
		{plain, "fast: failed, confirm: passed, recur: passed", result.Failed, "did not recur"},
		{once, "fast: failed, confirm: passed, recur: passed", result.Flaky, "failed once"},
		// A rerun is one of the tries.
		{once, "fast: failed, confirm: failed", result.Failed, ""},
		{retrying, "fast: failed, confirm: failed, retry -fast_start: passed", result.Flaky, ""},
	})
}

func TestEveryChangeIsJudgedByOneProcedure(t *testing.T) {
	for setUp, change := range map[string]string{"fast": "fast_start", "tool": "pools_off", "apart": "apart"} {
		with, without := ", recur +"+change+": ", ", confirm -"+change+": "
		begin := setUp + ": failed" + without
		tellAll(t, []tale{
			{plain, begin + "failed", result.Failed, ""},
			{plain, begin + "passed" + with + "passed", result.Failed, "did not recur"},
			{plain, begin + "passed" + with + "failed" + without + "crashed", result.Crashed, ""},
			{plain, begin + "passed" + with + "failed" + without + "passed" + without + "passed" + with + "passed", result.Failed, "did not recur"},
			{plain, begin + "passed" + with + "failed" + without + "passed" + without + "failed", result.Failed, ""}, // every other time
			{plain, begin + "passed" + inTurns, result.Passed, "pass"},
		})
	}
}

func TestOfSeveralChangesTheOneToBlameIsFound(t *testing.T) {
	const all = "batch fast tool: failed, confirm -batch -fast_start -pools_off: "
	tellAll(t, []tale{
		{plain, all + "failed", result.Failed, ""},
		{plain, all + "passed, confirm -batch +fast_start: failed, confirm -fast_start +pools_off: passed" + inTurns, result.Passed, "--fast-start"},
		{plain, all + "passed, confirm: failed, confirm: failed" + inTurns, result.Passed, "checked less well"},
		{plain, all + "passed, confirm: passed" + inTurns + ", probe: failed, probe: passed, probe: failed", result.Passed, "in one process after b"},
		{plain, "batch: failed, confirm: passed" + inTurns + ", probe: passed, probe: passed", result.Passed, "after a, b, c"},
		{verdict.Policy{OnlyFindings: true}, "batch: failed, confirm: passed" + inTurns, result.Passed, "after a, b, c"},
		// That its neighbours spoilt one attempt says nothing for another.
		{plain, "gpu fast: failed, confirm: failed full, confirm -shared_gpu: passed, confirm: passed, recur: passed", result.Failed, "did not recur"},
	})
}

func TestAMeasurementBlamesNeighboursAndWordsDoNot(t *testing.T) {
	tellAll(t, []tale{
		{plain, "gpu: failed full, confirm -shared_gpu: passed", result.Passed, "beside other tests"},
		{plain, "gpu: failed full, confirm: failed", result.Failed, ""},
		{plain, "gpu: failed half-full, confirm: passed large", result.Passed, "beside other tests"},
		{plain, "gpu: failed half-full, confirm: passed, recur +shared_gpu: passed", result.Failed, "did not recur"},
		{plain, "gpu: failed oom, confirm: passed, recur: passed", result.Failed, "did not recur"},
		{plain, "gpu: failed xid, confirm: passed, recur: passed", result.Failed, "did not recur"},
		{plain, "gpu: failed fault mps, confirm: passed", result.Passed, "whose fault reached it"},
		{plain, "gpu: failed number, confirm -gpu_uuids: passed" + inTurns, result.Passed, "as numbers"},
		{plain, "entry: failed writes, confirm -shared_dir: passed writes" + strings.Repeat(", confirm: passed writes", 9), result.Passed, "shares a folder"},
		{plain, "entry: failed writes, confirm: passed writes" + strings.Repeat(", confirm: passed", 9), result.Failed, "did not recur"},
		{plain, "entry: failed writes, confirm: passed writes, confirm: passed, confirm: failed", result.Failed, ""},
		{plain, "entry: failed writes, confirm: passed, recur: passed", result.Failed, "did not recur"},
		{plain, "entry: failed port-taken, confirm: passed listens, confirm: passed listens" + strings.Repeat(", confirm: passed", 8), result.Passed, "or a port"},
		{plain, "entry: failed port-taken, confirm: passed, recur: passed", result.Failed, "did not recur"},
	})
}

func TestASkipClearsOnlyAFailureThatCameApartFromItsFile(t *testing.T) {
	const skipsInTurns = ", confirm: skipped, recur: failed, confirm: skipped, confirm: skipped, recur: failed"
	tellAll(t, []tale{
		{plain, "fast: failed, confirm: skipped", result.Failed, "skipped itself"},
		{plain, "tool: failed, confirm: skipped", result.Failed, "skipped itself"},
		{plain, "batch: failed, confirm: skipped", result.Failed, "skipped itself"},
		{plain, "apart: failed" + skipsInTurns, result.Skipped, "other tests of its file"},
		{plain, "apart: failed, confirm: skipped, recur: passed", result.Failed, "skipped itself"},
		{plain, "apart: failed, confirm: skipped, recur: failed, confirm: failed", result.Failed, ""},
	})
}

func TestAPassOrASkipCountsOnlyIfNoChangeCanHaveCausedIt(t *testing.T) {
	tellAll(t, []tale{
		{plain, "apart: passed, confirm -apart +file: failed", result.Failed, ""},
		{plain, "apart: skipped, confirm: passed", result.Passed, ""},
		{plain, "gpu: skipped full, confirm -shared_gpu: failed", result.Failed, ""},
		{plain, "tool: passed blind, confirm -pools_off: failed", result.Failed, ""},
		{plain, "guard: passed unfaithful, confirm -guard -pools_off: failed", result.Failed, ""},
		{retrying, "guard: passed unfaithful, confirm: failed, retry: failed, retry: failed", result.Failed, ""},
		{plain, "first: skipped unmet, confirm +file: failed", result.Failed, ""},
		{plain, "batch: skipped unmet, confirm +file -batch: skipped unmet, confirm +suite: passed", result.Passed, ""},
		{plain, "file: skipped unmet, confirm +suite: skipped unmet", result.Skipped, ""},
		{verdict.Policy{Sharded: true}, "file: skipped unmet, confirm: skipped unmet", result.Error, "this shard did not run"},
	})
}

func TestADiagnosisNamesTheKernel(t *testing.T) {
	tellAll(t, []tale{
		{tools, "first: failed", result.Failed, ""},
		{tools, "file: crashed, diagnose +file +pools_off: failed overrun", result.Crashed, "invalid-write in k, found by"},
		{tools, "pooled: crashed, diagnose -pools_off: crashed leak", result.Crashed, "look in the host code"},
		{tools, "first: failed fault, diagnose: error unchecked, diagnose +blocking: passed", result.Failed, "did not happen again"},
	})
}

func TestAFindingThatPoolsCanCauseIsOnlyAFailure(t *testing.T) {
	const twice = ", recur: passed capturing, confirm: passed, confirm: passed, recur: passed capturing"
	for _, c := range []struct {
		story   string
		status  result.Status
		poolsOn bool
		says    string
	}{
		{"tool: failed, confirm: passed" + inTurns, result.Passed, true, "checked less well"},
		{"tool: passed capturing, confirm: passed" + twice, result.Passed, true, "checked less well"},
		{"tool: passed blind, confirm: passed", result.Passed, false, ""},
		{"tool: passed capturing, confirm: passed, recur: passed", result.Failed, false, "api-error"},
		{"tool: passed capturing, confirm: passed capturing", result.Failed, false, "api-error"},
		// An error that a pool could hide, as it does a copy past an array's end, stands.
		{"tool: failed probing", result.Failed, false, "api-error"},
		{"tool: failed capturing overrun", result.Failed, false, "and 1 more"},
		{"tool: failed, confirm: passed leak", result.Failed, false, "leak"},
		{"tool: failed, confirm: passed, recur: failed overrun", result.Failed, false, "invalid-write"},
	} {
		t.Run(c.story, func(t *testing.T) {
			if r := tell(t, plain, c.story, c.status, c.says); r.PoolsOn != c.poolsOn {
				t.Errorf("PoolsOn is %t", r.PoolsOn)
			}
		})
	}
}

func TestARepeatedTestThatCanPassWithoutPoolsDoesNotNeedThem(t *testing.T) {
	unpooled := tell(t, plain, "tool: passed", result.Passed, "")
	pooled := tell(t, plain, "tool: failed, confirm: passed"+inTurns, result.Passed, "")
	for i, c := range []struct {
		first, second result.Result
		failures      int
	}{{unpooled, pooled, 1}, {pooled, unpooled, 1}, {pooled, pooled, 0}} {
		sum := verdict.Repeat(verdict.Repeat(result.Result{}, c.first), c.second)
		if failed := c.failures > 0; *sum.Repeats != (result.Repeats{Runs: 2, Failures: c.failures}) || sum.Status.Red() != failed || sum.PoolsOn == failed {
			t.Errorf("case %d: %s with %+v, and PoolsOn %t", i, sum.Status, sum.Repeats, sum.PoolsOn)
		}
	}
}

func TestTheGuardScreensAndAToolJudges(t *testing.T) {
	const on, off, alone = result.GuardOn, result.GuardOff, result.GuardLeftAlone
	const (
		onlyGuarded = ", confirm -guard: passed, confirm +guard -pools_off: failed" + inTurns
		onlyFaults  = ", confirm -guard: passed, confirm +guard: failed fault, recur: failed fault, confirm: passed, confirm: passed, recur: failed fault"
	)
	skipping, retrying, bare := tools, tools, verdict.Policy{Diagnose: true}
	skipping.SkipKernels, retrying.Retries = skipVendor, 2
	for _, c := range []struct {
		policy verdict.Policy
		story  string
		status result.Status
		guard  result.Guarded
		says   string
	}{
		{tools, "guard guess: passed", result.Passed, on, ""},
		{tools, "guard: passed unloaded", result.Passed, result.GuardNotLoaded, ""},
		{tools, "guard: passed assert", result.Passed, on, "a device assert fired"},
		{tools, "guard: passed unfaithful, confirm -guard: passed", result.Passed, on, ""},

		// A trip.
		{retrying, "guard guess: passed damage, memcheck -guard -one_stream +pools_off: passed overrun", result.Failed, on, "invalid-write in k"},
		{tools, "guard: crashed fault, memcheck: failed overrun", result.Crashed, on, "invalid-write in k"},
		{tools, "guard: passed damage, memcheck: passed probing, judge +blocking +guard: passed damage overrun", result.Failed, on, "memcheck did not see this"},
		{tools, "guard: failed fault, memcheck: passed, confirm: failed", result.Failed, on, ""},
		{tools, "guard: failed fault, memcheck: passed" + onlyFaults + ", initcheck: passed", result.Passed, alone, "no bug was found"},
		{retrying, "guard: failed fault, memcheck: passed, confirm: passed, confirm: passed, recur: passed", result.Failed, on, "did not recur"},
		{tools, "guard gpu: failed full fault, memcheck: passed, confirm +guard: passed", result.Failed, on, "did not recur"},
		{tools, "guard gpu: passed damage, memcheck: failed oom, memcheck -shared_gpu: failed overrun", result.Failed, on, "invalid-write"},
		{tools, "guard: passed damage, memcheck: passed overflow, memcheck: passed overrun", result.Failed, on, "invalid-write"},
		{tools, "guard: failed fault, memcheck: failed excused, confirm -guard: passed", result.Passed, result.GuardExcused, "which is suppressed or known"},
		{skipping, "guard: failed fault, memcheck: failed excused, memcheck: failed overrun", result.Failed, on, "invalid-write"},
		{tools, "guard gpu: passed xid, confirm +guard: passed xid, memcheck: passed overrun", result.Failed, on, "Xid 31"},
		{tools, "guard: passed failed-launch, memcheck: passed unnoticed", result.Failed, on, "cudaErrorInvalidValue"},
		{tools, "guard: passed failed-launch, memcheck: passed probing", result.Passed, on, ""},

		// A trip, with no tool that works.
		{bare, "guard: failed fault, judge +blocking: failed fault overrun", result.Failed, on, "needs a working compute-sanitizer"},
		{tools, "guard: failed fault, memcheck: error unchecked, judge +blocking: failed fault overrun", result.Failed, on, "invalid-write"},
		{bare, "guard: failed fault, judge: failed fault" + onlyFaults, result.Passed, alone, "no bug was found"},
		{bare, "guard: passed failed-launch", result.Passed, on, "whether the test noticed"},

		// Any other failure.
		{tools, "guard guess: failed, confirm -guard -one_stream -pools_off: failed", result.Failed, on, ""},
		{tools, "guard: failed, confirm: failed otherwise, initcheck: failed leak", result.Failed, on, "its result changes"},
		{tools, "guard: crashed, confirm: crashed, diagnose: crashed", result.Crashed, on, "host code"},
		{tools, "guard: failed, confirm: passed, confirm: passed, recur: passed", result.Failed, on, "did not recur"},
		{retrying, "guard: failed, confirm: failed, retry: passed", result.Flaky, off, "once"},
		{tools, "guard: failed hindered, confirm: passed", result.Passed, alone, "only without the guard"},
		{tools, "guard: skipped hindered, confirm: passed", result.Passed, alone, ""},
		{tools, "guard: skipped hindered, confirm: skipped", result.Skipped, "", ""},
		{tools, "guard: failed" + onlyGuarded + ", memcheck: failed excused", result.Passed, result.GuardExcused, "which is suppressed or known"},
		{tools, "guard: failed" + onlyGuarded + ", memcheck: failed overrun", result.Failed, on, "invalid-write"},
		{tools, "guard file: failed" + onlyGuarded + ", memcheck +file: passed long-copy, initcheck +file: passed leak", result.Failed, on, "0xFF"},
		{tools, "guard: failed" + onlyGuarded + ", memcheck: passed, initcheck: passed", result.Passed, alone, "only without the guard"},
		{tools, "guard: failed, confirm: passed, confirm: passed" + inTurns + ", memcheck: failed probing", result.Passed, on, "memory pools"},
		{tools, "guard: failed, confirm: passed, confirm: passed" + inTurns + ", memcheck: failed long-copy", result.Failed, on, "in cudaMemcpyAsync"},

		// A wrong guess at its streams.
		{tools, "guard guess: passed streams, confirm -one_stream +guard: passed streams", result.Passed, on, ""},
		{tools, "guard guess: notrun void, confirm -one_stream -afresh: passed streams", result.Passed, on, ""},
		{tools, "guard guess: failed streams, confirm: passed streams, recur +one_stream: passed streams", result.Failed, on, "did not recur"},
	} {
		t.Run(c.story, func(t *testing.T) {
			if r := tell(t, c.policy, c.story, c.status, c.says); r.Guard != c.guard {
				t.Errorf("it is marked %q, want %q", r.Guard, c.guard)
			}
		})
	}
}

"""Each compute-sanitizer tool finds its bug in gtest cases, and suppressions hide nothing else."""

from .harness import FIXED, SUPPRESSIONS, Bug, Check, Scratch, expect, expect_equal

GATHER = Bug("invalid-read", "matrix::gather", "gather_test.cu")
TAG_ROWS = Bug("invalid-write", "table::tag_rows", "two_tasks_test.cu")
SCALE = Bug("uninitialized-read", "sparse::scale", "spmv_test.cu")
BLEND = Bug("race", "block::blend_with_mirror", "sync_test.cu")
LANES = Bug("barrier", "block::mark_lanes", "sync_test.cu")
FILL = Bug("invalid-write", "demo::fill", "support/overrun.h")

WITH_RULES = ("--memcheck", "--suppressions", str(SUPPRESSIONS))


def gather(s: Scratch) -> str:
    s.run("gather_test", "--no-guard").expect_verdicts(3)
    run = s.run("gather_test", "--memcheck")
    run.expect_verdicts(2, {"PartialBlock": "failed"})
    expect(run.report.get("sanitizer"), "the report has no sanitizer version")
    GATHER.expect_named("the JUnit failure", run.junit_failure("PartialBlock"))
    return GATHER.expect_found(run.test("PartialBlock"))


def gather_batch(s: Scratch) -> str:
    run = s.run("gather_test", "--memcheck", "--isolate", "batch")
    run.expect_verdicts(2, {"PartialBlock": "failed"})
    return GATHER.expect_found(run.test("PartialBlock"))


def pool_overrun(s: Scratch) -> str:
    s.run("two_tasks_test", "--no-guard", "--filter", "Tasks.One").expect_verdicts(1)
    run = s.run("two_tasks_test", "--memcheck")
    run.expect_verdicts(0, {"Tasks.One": "failed", "Tasks.TwoAtOnce": "failed"})
    TAG_ROWS.expect_found(run.test("Tasks.TwoAtOnce"))
    return TAG_ROWS.expect_found(run.test("Tasks.One"))


def spmv_initcheck(s: Scratch) -> str:
    run = s.run(
        "spmv_test", "--tool", "initcheck", env={"SPMV_ALGORITHM": "persistent"}
    )
    run.expect_verdicts(1, {"Spmv.Large": "failed"})
    return SCALE.expect_found(run.test("Spmv.Large"))


def race_and_barrier(s: Scratch) -> str:
    race, barrier = "BlendStaysInRange@racecheck", "MarksLanes@synccheck"
    run = s.run("sync_test", "--tool", "racecheck,synccheck")
    run.expect_verdicts(2, {race: "failed", barrier: "failed"})
    return (
        f"{BLEND.expect_found(run.test(race))}; {LANES.expect_found(run.test(barrier))}"
    )


def third_party_report(s: Scratch) -> str:
    test = ("vendor_test", "--filter", "Vendor.HarmlessReport")
    s.run(*test, "--memcheck").expect_verdicts(0, {"HarmlessReport": "failed"})
    run = s.run(*test, *WITH_RULES)
    run.expect_verdicts(1)
    expect_equal("hits of the rule", run.hits("vendor-device-probe"), 2)
    return "fails without its rule; with it, 2 reports suppressed"


def bug_after_1000_reports(s: Scratch) -> str:
    run = s.run(
        "vendor_test", "--filter", "Vendor.BugAfterThousandReports", *WITH_RULES
    )
    run.expect_verdicts(0, {"BugAfterThousandReports": "failed"})
    expect_equal("hits of the rule", run.hits("vendor-device-probe"), 1000)
    return f"1000 suppressed, then {FILL.expect_found(run.tests[0])}"


def bug_after_skip_kernel(s: Scratch) -> str:
    test = ("vendor_test", "--filter", "Vendor.BugAfterOverrun", *WITH_RULES)
    s.run(*test, env=FIXED).expect_verdicts(1)
    run = s.run(*test)
    run.expect_verdicts(0, {"BugAfterOverrun": "failed"})
    expect(run.hits("vendor-quad-load"), "the skip-kernel rule has no hits")
    return FILL.expect_found(run.tests[0])


def host_only_and_skipped(s: Scratch) -> str:
    s.run("no_gpu_test", "--memcheck").expect_verdicts(1, {"Host.Skipped": "skipped"})
    return "1 passed, 1 skipped"


def bad_endings_keep_findings(s: Scratch) -> str:
    run = s.run("endings_test", "--memcheck", "--timeout", "0.6")
    run.expect_verdicts(0, {"ThenHangs": "timeout", "ThenSegfaults": "crashed"})
    FILL.expect_found(run.test("ThenHangs"))
    return (
        f"timeout and crashed, each with {FILL.expect_found(run.test('ThenSegfaults'))}"
    )


def fixed_build_is_clean(s: Scratch) -> str:
    binaries = ["gather_test", "two_tasks_test", "spmv_test", "sync_test"]
    flags = ["--tool", "memcheck,racecheck,initcheck,synccheck", "--isolate", "batch"]
    s.run(
        *binaries, *flags, env=FIXED | {"SPMV_ALGORITHM": "persistent"}
    ).expect_verdicts(36)
    return "9 tests pass under each of 4 tools"


CHECKS: list[Check] = [
    gather,
    gather_batch,
    pool_overrun,
    spmv_initcheck,
    race_and_barrier,
    third_party_report,
    bug_after_1000_reports,
    bug_after_skip_kernel,
    host_only_and_skipped,
    bad_endings_keep_findings,
    fixed_build_is_clean,
]

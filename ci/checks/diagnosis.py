"""Even without the guard, cordon names the culprit, and exposes the bugs that come and go."""

import json

from .harness import Bug, Check, Scratch, expect, expect_equal

CLUSTER_SIZES = Bug("invalid-read", "cluster::cluster_sizes", "destructor_test.cu")
WARM = Bug("invalid-write", "cache::warm", "unchecked_test.cu")


def destructor_abort(s: Scratch) -> str:
    run = s.run("destructor_test", "--no-guard")
    run.expect_verdicts(1, {"WithNoise": "crashed"})
    CLUSTER_SIZES.expect_named(
        "the diagnosis", run.test("WithNoise").get("diagnosis", "")
    )
    CLUSTER_SIZES.expect_named("the JUnit failure", run.junit_failure("WithNoise"))
    expect(
        "cluster::size_of_own_cluster" in run.output,
        "the console's backtrace is not demangled",
    )
    return CLUSTER_SIZES.expect_found(run.test("WithNoise"))


def unchecked_fault(s: Scratch) -> str:
    alone = s.execute(
        s.build / "unchecked_test", "--gtest_filter=Cache.WarmInBackground"
    )
    expect_equal("exit code without cordon", alone.code, 0)
    run = s.run("unchecked_test", "--no-guard", "-j8")
    run.expect_verdicts(30, {"WarmInBackground": "failed"})
    return WARM.expect_found(run.test("WarmInBackground"))


def unchecked_fault_ten_times(s: Scratch) -> str:
    runs, reruns = 10, 0
    for _ in range(runs):
        run = s.run("unchecked_test", "--no-guard", "--fast-start", "-j8", "--no-diagnose")
        run.expect_verdicts(30, {"WarmInBackground": "failed"})
        reruns += sum(len(test["attempts"]) - 1 for test in run.tests)
    return f"the right test alone in {runs} of {runs} runs, {reruns / runs:.1f} reruns a run"


def deliberate_assert(s: Scratch) -> str:
    run = s.run("assert_test")
    run.expect_verdicts(2)
    warned = run.test("RejectsNegativeSize").get("warnings") or [
        incident["message"]
        for incident in run.report.get("incidents", [])
        if run.test("RejectsNegativeSize")["id"] in incident["suspects"]
    ]
    expect(warned, "no warning of the device assert")
    return f"2 passed; {warned[0]}"


def two_tasks_repeat(s: Scratch) -> str:
    run = s.run("two_tasks_test", "--no-guard", "--filter", "Tasks.TwoAtOnce", "--repeat", "20")
    run.expect_verdicts(0, {"TwoAtOnce": "failed"})
    repeats = run.tests[0]["repeats"]
    expect_equal("runs", repeats["runs"], 20)
    expect(
        0 < repeats["failures"] < 20,
        f"{repeats['failures']} of 20 failed: that is no race",
    )
    return f"{repeats['failures']} of 20 failed"


def spmv_matrix(s: Scratch) -> str:
    suite = {
        "kind": "gtest",
        "paths": [str(s.build / "spmv_test")],
        "matrix": {"SPMV_ALGORITHM": ["rowwise", "persistent"]},
    }
    (s.folder / "cordon.yaml").write_text(json.dumps({"suites": {"spmv": suite}}))
    run = s.run("spmv", "--no-guard")
    run.expect_verdicts(3, {"spmv::Spmv.Large@SPMV_ALGORITHM=persistent": "failed"})
    hints = [
        hint
        for hint in run.report.get("hints", [])
        if "SPMV_ALGORITHM=persistent" in hint
    ]
    expect(hints, "no hint ties the failure to SPMV_ALGORITHM=persistent")
    return str(hints[0])


CHECKS: list[Check] = [
    destructor_abort,
    unchecked_fault,
    unchecked_fault_ten_times,
    deliberate_assert,
    two_tasks_repeat,
    spmv_matrix,
]

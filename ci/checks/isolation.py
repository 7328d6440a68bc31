"""One fault fails one test, in every mode, and tests that share a GPU leave each other alone."""

from .harness import FIXED, Bug, Check, Run, Scratch, expect, expect_equal

COLOR = Bug("invalid-write", "graph::color", "cascade_test.cu")


def doctor(s: Scratch) -> str:
    done = s.execute("cordon", "doctor")
    expect_equal("exit code", done.code, 0)
    return "exit 0"


def cascade_in_one_process(s: Scratch) -> str:
    done = s.execute(s.build / "cascade_test")
    expect_equal(
        "failures by cudaErrorIllegalAddress",
        done.output.count("cudaErrorIllegalAddress"),
        114,
    )
    expect("114 FAILED TESTS" in done.output, "gtest did not count 114 failures")
    return "114 failed"


def run_cascade(s: Scratch, *flags: str) -> Run:
    run = s.run("cascade_test", *flags)
    run.expect_verdicts(113, {"Graph.Color": "failed"})
    COLOR.expect_found(run.test("Graph.Color"))
    told_in = "diagnosis" if "--no-guard" in flags else "message"
    COLOR.expect_named(f"the {told_in}", run.test("Graph.Color").get(told_in, ""))
    COLOR.expect_named("the JUnit failure", run.junit_failure("Graph.Color"))
    COLOR.expect_named("the console", run.output)
    return run


def cascade(s: Scratch) -> str:
    run = run_cascade(s)
    expect(
        run.report["gpus"] and run.report.get("driver"),
        "the report names no GPU or driver",
    )
    line = run.test("Graph.Color")["repro"]
    pasted = s.execute("sh", "-c", line)
    expect_equal("exit code of the pasted line", pasted.code, 1)
    expect(
        "1 failed" in pasted.output and "113 passed" not in pasted.output,
        "the pasted line ran other tests",
    )
    expect_equal(
        "exit code of the pasted line, fixed",
        s.execute("sh", "-c", line, env=FIXED).code,
        0,
    )
    return f"1 failed, 113 passed in {run.seconds:.1f}s; {COLOR.places()[0]}; the pasted line reproduces it"


def cascade_fast_start(s: Scratch) -> str:
    return f"1 failed, 113 passed in {run_cascade(s, '--no-guard', '--fast-start').seconds:.1f}s"


def cascade_batch(s: Scratch) -> str:
    return (
        f"1 failed, 113 passed in {run_cascade(s, '--isolate', 'batch').seconds:.1f}s"
    )


def fixed_build(s: Scratch) -> str:
    # In batches, which cost a process a suite where the default costs one a test.
    suites = [
        "cascade",
        "gather",
        "two_tasks",
        "spmv",
        "destructor",
        "vendor",
        "sync",
        "unchecked",
        "endings",
    ]
    binaries = [f"{suite}_test" for suite in suites]
    run = s.run(
        *binaries, "--isolate", "batch", env=FIXED | {"SPMV_ALGORITHM": "persistent"}
    )
    run.expect_verdicts(161)
    return "161 passed"


def big_tests_share_the_card(s: Scratch) -> str:
    def reruns() -> tuple[int, float]:
        run = s.run("big_memory_test", "-j8")
        run.expect_verdicts(8)
        return sum(len(test["attempts"]) - 1 for test in run.tests), run.seconds

    first, first_seconds = reruns()
    second, second_seconds = reruns()
    expect_equal("reruns in the second run", second, 0)
    return f"8 passed: {first} reruns in {first_seconds:.1f}s, then none in {second_seconds:.1f}s"


CHECKS: list[Check] = [
    doctor,
    cascade_in_one_process,
    cascade,
    cascade_fast_start,
    cascade_batch,
    fixed_build,
    big_tests_share_the_card,
]

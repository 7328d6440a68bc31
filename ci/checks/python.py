"""The same promises hold for pytest, with CuPy, PyTorch and Triton."""

from .harness import KERNELS, Bug, Check, Scratch, expect, expect_equal

CUPY = KERNELS / "python/test_cupy.py"
TRITON = KERNELS / "python/test_triton.py"

FILL = Bug("invalid-write", "fill", "python/cupy_kernels.cu")
WARM = Bug("invalid-write", "warm", "python/cupy_kernels.cu")
COUNT_CALLS = Bug("uninitialized-read", "count_calls", "python/cupy_kernels.cu")
WRITE_OFFSETS = Bug("invalid-write", "write_offsets", "python/test_triton.py")


def pytest_unchecked_fault(s: Scratch) -> str:
    """Also shows that both overruns pass plainly, and fills the kernel caches for the checks after it."""
    run = s.run(CUPY, TRITON, "--no-guard")
    run.expect_verdicts(6, {"test_warm_in_background": "failed"})
    return WARM.expect_found(run.test("test_warm_in_background"))


def pytest_pool_overruns(s: Scratch) -> str:
    """With one job, all five tests are forks of one sanitized parent and share its log."""
    run = s.run(CUPY, TRITON, "-k", "_block or round_trip", "--memcheck", "-j1")
    run.expect_verdicts(
        3, {"test_fill_partial_block": "failed", "test_count_partial_block": "failed"}
    )
    expect(
        any("fork" in note for note in run.report.get("notes", [])),
        "the header does not say how pytest starts",
    )
    expect_equal("warnings, as of not forking after all", run.report.get("warnings"), None)
    in_cupy = FILL.expect_found(run.test("test_fill_partial_block"))
    return (
        f"{in_cupy}; {WRITE_OFFSETS.expect_found(run.test('test_count_partial_block'))}"
    )


def pytest_svd_drafted_rule(s: Scratch) -> str:
    svd = (f"{CUPY}::test_svd", "--tool", "initcheck")
    noisy = s.run(*svd)
    noisy.expect_verdicts(0, {"test_svd": "failed"})
    origins = {finding.get("origin", "") for finding in noisy.tests[0]["findings"]}
    expect(
        any(origin.startswith("libcusolver") for origin in origins),
        f"no finding from cuSOLVER: {origins}",
    )

    # Only standard output is rules.
    draft = s.execute(
        "sh", "-c", 'cordon suppress draft "$0" >rules.yaml', noisy.report_path
    )
    expect_equal("exit code of suppress draft", draft.code, 0)
    quiet = s.run(*svd, "--suppressions", "rules.yaml")
    quiet.expect_verdicts(1)

    ours = s.run(*svd, "--suppressions", "rules.yaml", env={"KERNELS_SVD_COUNTER": "1"})
    ours.expect_verdicts(0, {"test_svd": "failed"})
    hits = [rule["hits"] for rule in quiet.report["rules"]]
    return f"{len(hits)} drafted rules hide {sum(hits)} reports, not {COUNT_CALLS.expect_found(ours.tests[0])}"


CHECKS: list[Check] = [
    pytest_unchecked_fault,
    pytest_pool_overruns,
    pytest_svd_drafted_rule,
]

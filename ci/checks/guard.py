"""With no flag, the guard fails each planted bug at its kernel and line, and passes correct code."""

from collections import Counter

from .diagnosis import CLUSTER_SIZES
from .harness import BUILTIN, FIXED, KERNELS, Bug, Check, Run, Scratch, expect, expect_equal
from .python import CUPY, FILL, TRITON, WARM, WRITE_OFFSETS
from .sanitizer import GATHER, SCALE, TAG_ROWS

PERSISTENT = {"SPMV_ALGORITHM": "persistent"}

FROM_PROJECTS = ["gather_test", "two_tasks_test", "spmv_test", "destructor_test"]
PROJECT_BUGS = {
    "PartialBlock": GATHER,
    "Tasks.One": TAG_ROWS,
    "Tasks.TwoAtOnce": TAG_ROWS,
    "Spmv.Large": SCALE,
    "WithNoise": CLUSTER_SIZES,
}
SILENT_BUGS = {
    "ReadPastEnd": Bug("invalid-read", "silent::differences", "silent_test.cu"),
    "WritePastEnd": Bug("invalid-write", "silent::offsets", "silent_test.cu"),
    "WriteAfterManyFrees": Bug("invalid-write", "silent::offsets", "silent_test.cu"),
    "UseAfterFree": Bug("invalid-write", "silent::sum_by_scratch", "silent_test.cu"),
    "FaultAfterLastLine": Bug("invalid-write", "silent::log_later", "silent_test.cu"),
}
PYTHON_BUGS = {
    "test_fill_partial_block": FILL,
    "test_warm_in_background": WARM,
    "test_count_partial_block": WRITE_OFFSETS,
}

# The part of the corpus's bugs that the guard must catch.
LEAST_CAUGHT = 0.92


def expect_bugs(run: Run, bugs: dict[str, Bug]) -> None:
    for name, bug in bugs.items():
        bug.expect_found(run.test(name))
    expect_equal("incidents", run.report.get("incidents"), None)


def expect_all_guarded(run: Run) -> str:
    run.expect_verdicts(len(run.tests))
    expect_equal("the guard's tests", run.report["guard"]["tests"], {"guarded": len(run.tests)})
    return f"{len(run.tests)} passed, with {run.report['guard']['allocations']} allocations guarded"


def guard_project_bugs(s: Scratch) -> str:
    run = s.run(*FROM_PROJECTS, env=PERSISTENT)
    run.expect_verdicts(4, dict.fromkeys(PROJECT_BUGS, "failed") | {"WithNoise": "crashed"})
    expect_bugs(run, PROJECT_BUGS)
    return f"{len(PROJECT_BUGS)} tests fail, each at its kernel and line"


def guard_silent_faults(s: Scratch) -> str:
    """The one that passes reads padding and ignores the value, which the guard can't see."""
    for isolation in "test", "batch":
        run = s.run("silent_test", "--isolate", isolation)
        run.expect_verdicts(1, dict.fromkeys([*SILENT_BUGS, "LaunchNeverRan"], "failed"))
        expect_bugs(run, SILENT_BUGS)
        launch = run.test("LaunchNeverRan")["findings"][0]
        expect(launch.get("unnoticed"), f"the failed launch is not called unnoticed: {launch}")
    return f"{len(SILENT_BUGS) + 1} fail, alone and in batches"


def guard_without_sanitizer(s: Scratch) -> str:
    """The sanitizer that is named here tells its version, and can do nothing else."""
    broken = s.folder / "broken-sanitizer"
    broken.write_text('#!/bin/sh\n[ "$1" = --version ] && exec compute-sanitizer --version\nexit 0\n')
    broken.chmod(0o755)
    run = s.run("silent_test", "--sanitizer", broken, "--filter", "*PastEnd")
    run.expect_verdicts(0, {"ReadPastEnd": "failed", "WritePastEnd": "failed"})
    kernels = [finding["kernel"] for test in run.tests for finding in test["findings"]]
    expect_equal("kernels", kernels, ["silent::differences", "silent::offsets"])
    return "names " + " and ".join(kernels)


def guard_pytest_bugs(s: Scratch) -> str:
    run = s.run(CUPY, TRITON)
    red = {name: run.test(name)["status"] for name in PYTHON_BUGS}
    expect(set(red.values()) <= {"failed", "crashed"}, f"statuses: {red}")
    run.expect_verdicts(len(run.tests) - len(red), red)
    expect_bugs(run, PYTHON_BUGS)
    return f"{len(red)} tests fail, each at its kernel and line"


def guard_passes_fixes(s: Scratch) -> str:
    suites = [*FROM_PROJECTS, "silent_test", "assert_test", str(CUPY), str(TRITON)]
    return expect_all_guarded(s.run(*suites, env=FIXED | PERSISTENT))


def guard_passes_models(s: Scratch) -> str:
    models = KERNELS / "python/test_torch_models.py"
    return expect_all_guarded(s.run(models, "--isolate", "batch"))


def guard_passes_corpus(s: Scratch) -> str:
    return expect_all_guarded(s.run("corpus_test", "--isolate", "batch", env=FIXED))


def expect_corpus_caught(s: Scratch, least: float, *flags: str) -> str:
    """A bug is caught if its test fails with a finding that names the kernel."""
    run = s.run("corpus_test", *BUILTIN, *flags)
    red = [test for test in run.tests if test["status"] in ("failed", "crashed")]
    caught = [test for test in red if any(f["kernel"].startswith("corpus::") for f in test["findings"] or [])]
    planted, found = (Counter(test["name"].partition(".")[0] for test in tests) for tests in (run.tests, caught))
    rates = ", ".join(f"{kind} {found[kind]}/{n}" for kind, n in sorted(planted.items()))
    figures = f"{len(caught)} of {len(run.tests)}: {rates}"
    expect(caught and len(caught) >= least * len(run.tests), figures)
    return figures


def guard_corpus(s: Scratch) -> str:
    return expect_corpus_caught(s, LEAST_CAUGHT, "-j12")


def memcheck_corpus(s: Scratch) -> str:
    return expect_corpus_caught(s, 1, "--memcheck")


CHECKS: list[Check] = [
    guard_project_bugs,
    guard_silent_faults,
    guard_without_sanitizer,
    guard_pytest_bugs,
    guard_passes_fixes,
    guard_passes_models,
    guard_passes_corpus,
    guard_corpus,
    memcheck_corpus,
]

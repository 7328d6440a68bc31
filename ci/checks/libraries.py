"""A first run under the sanitizer is red only for real bugs, and tells those briefly."""

from pathlib import Path

from .diagnosis import CLUSTER_SIZES, WARM
from .guard import FROM_PROJECTS, PERSISTENT, PYTHON_BUGS, SILENT_BUGS
from .harness import BUILTIN, KERNELS, Bug, Check, Run, Scratch, expect, expect_equal
from .isolation import COLOR
from .python import COUNT_CALLS, CUPY, TRITON
from .sanitizer import BLEND, FILL, GATHER, LANES, SCALE, TAG_ROWS

LIBRARIES = KERNELS / "python/libraries"
MISUSE = KERNELS / "python/test_misuse.py"

QUAD_LOAD = Bug("invalid-read", "vendor::twice_in_quads", "thirdparty/vendor.cu")

LEAST_CORRECT_TESTS = 30
NEED_POOLS = ["test_torch_cuda_graph", "test_torch_memory_allocated"]
# How many lines a failure may take before its stacks.
LONGEST_LEAD = 10


def libraries_pass(s: Scratch) -> str:
    run = s.run(LIBRARIES, "--tool", "memcheck,initcheck", *BUILTIN)
    red = [t["id"] for t in run.tests if t["status"] not in ("passed", "skipped")]
    expect_equal("tests that did not pass", red, [])
    expect_equal("exit code", run.code, 0)
    under_both = {t["name"] for t in run.tests} - {t["name"] for t in run.tests if t["status"] != "passed"}
    expect(len(under_both) >= LEAST_CORRECT_TESTS, f"only {len(under_both)} passed under both tools")
    with_pools = sorted({t["name"].rpartition("::")[2] for t in run.tests if t.get("pools_on")})
    expect_equal("tests that were checked with pools on", with_pools, NEED_POOLS)
    hits = ", ".join(f"{rule['id']} {rule['hits']}" for rule in run.report["rules"])
    return f"{len(under_both)} pass under both tools; reports hidden: {hits}"


def expect_lead(run: Run, name: str, *words: str) -> int:
    """Expects these words before the failure's first stack, and returns how many lines that is."""
    text = run.junit_failure(name)
    lead = text.partition("device stack:")[0].rstrip().splitlines()
    expect(len(lead) <= LONGEST_LEAD, f"{name} takes {len(lead)} lines before its stacks")
    for word in words:
        expect(any(word in line for line in lead), f"{name} does not begin with {word!r}: {lead}")
    expect("cordon_main" not in text.partition("----- output")[0], f"{name} shows cordon's own frames")
    return len(lead)


def libraries_misused(s: Scratch) -> str:
    run = s.run(MISUSE, f"{CUPY}::test_fill_partial_block", "--memcheck", *BUILTIN)
    kinds = sorted(f["kind"] for t in run.tests for f in t["findings"] if not f["suppressed_by"])
    expect_equal("findings", kinds, ["assert", "invalid-read", "invalid-write"])
    expect_equal("exit code", run.code, 1)
    lines = [
        expect_lead(run, "unknown_word", "gather_kernel", "index out of bounds", "rows = table[words]"),
        expect_lead(run, "short_buffer", "libcublas", "cublas.sscal("),
        expect_lead(run, "partial_block", "in fill at cupy_kernels.cu", "launched at test_cupy.py"),
    ]
    return f"3 fail, each at its Python line, in at most {max(lines)} lines"


def expect_found_with_builtin(s: Scratch, bugs: dict[str, Bug], *args: str | Path) -> Run:
    run = s.run(*args, *BUILTIN, env=PERSISTENT | {"KERNELS_SVD_COUNTER": "1"})
    expect_equal("exit code", run.code, 1)
    for name, bug in bugs.items():
        test = run.test(name)
        expect(test["status"] in ("failed", "crashed", "timeout"), f"{test['id']} is {test['status']}")
        bug.expect_found(test)
    return run


def builtin_hides_no_bug(s: Scratch) -> str:
    """The checks of the ranks, the hung kernel and the corpus use the built-in rules too, and cover the rest."""
    in_memory = {"PartialBlock": GATHER, "Tasks.One": TAG_ROWS, "WithNoise": CLUSTER_SIZES} | SILENT_BUGS
    among_many = {"Graph.Color": COLOR, "Cache.WarmInBackground": WARM, "Vendor.BugAfterOverrun": QUAD_LOAD}
    only_those = ["--filter", ":".join(among_many)]
    runs: list[tuple[dict[str, Bug], list[str | Path]]] = [
        (in_memory, [*FROM_PROJECTS, "silent_test", "--memcheck"]),
        (among_many, ["cascade_test", "unchecked_test", "vendor_test", *only_those, "--memcheck"]),
        ({"ThenHangs": FILL, "ThenSegfaults": FILL}, ["endings_test", "--memcheck", "--timeout", "0.6"]),
        ({"Spmv.Large": SCALE}, ["spmv_test", "--tool", "initcheck"]),
        ({"InRange@racecheck": BLEND, "MarksLanes@synccheck": LANES}, ["sync_test", "--tool", "racecheck,synccheck"]),
        (PYTHON_BUGS, [CUPY, TRITON, "-k", " or ".join(PYTHON_BUGS), "--memcheck"]),
    ]
    for bugs, args in runs:
        expect_found_with_builtin(s, bugs, *args)

    launch = s.run("silent_test", "--filter", "*LaunchNeverRan", "--memcheck", *BUILTIN)
    launch.expect_verdicts(0, {"LaunchNeverRan": "failed"})
    # This test has another report as well, which the rules do hide.
    svd = expect_found_with_builtin(s, {"test_svd": COUNT_CALLS}, f"{CUPY}::test_svd", "--tool", "initcheck")
    expect(svd.hits("builtin-cusolver-svd-copy"), "the rule for cuSOLVER has no hits")
    return f"{sum(len(bugs) for bugs, _ in runs) + len(launch.tests) + len(svd.tests)} tests with planted bugs fail"


CHECKS: list[Check] = [libraries_pass, libraries_misused, builtin_hides_no_bug]

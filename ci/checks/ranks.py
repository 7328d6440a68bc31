"""Two ranks share the card. An overrun on one fails one case, with its kernel, line and rank."""

import json
import re
import sys

from .harness import BUILTIN, KERNELS, Bug, Check, Env, Json, Scratch, expect, expect_equal
from .python import FILL

MARK = Bug("invalid-write", "slab::mark", "ranks_test.cu")

# The ranks talk through shared memory and loopback, so the machine needs no network. MPI is kept from probing
# CUDA, since memcheck would report each probe that fails.
ONE_MACHINE: Env = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_plm_rsh_agent": "/bin/false",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_btl": "self,vader",
    "OMPI_MCA_osc": "^ucx",
    "OMPI_MCA_coll": "^hcoll,ucc,cuda",
    "OMPI_MCA_opal_cuda_support": "0",
    "OMPI_MCA_accelerator": "null",
    "HWLOC_COMPONENTS": "-cuda,-nvml,-opencl,-gl",
    "GLOO_SOCKET_IFNAME": "lo",
    "RES_OPTIONS": "attempts:0",  # PyTorch looks up its own address, and would wait 20 s a launch for a name server
}
TORCHRUN = [sys.executable, "-m", "torch.distributed.run", "--local-addr=127.0.0.1", "--nproc-per-node={ranks}"]


def expect_rank_one_fails(s: Scratch, suite: Json, name: str, bug: Bug, *flags: str) -> str:
    (s.folder / "cordon.yaml").write_text(json.dumps({"suites": {"pair": suite}}))
    # All ten pairs run at once, since each round of them waits twice for PyTorch's import.
    run = s.run("-j20", "--timeout", "60s", *BUILTIN, *flags, env=ONE_MACHINE)
    run.expect_verdicts(9, {name: "failed"})
    test = run.test(name)
    place = bug.expect_found(test)
    expect_equal("the finding's ranks", [f.get("ranks") for f in test["findings"] if not f["suppressed_by"]], [[1]])
    expect_equal("ranks of each attempt", {len(a.get("ranks", [])) for t in run.tests for a in t["attempts"]}, {2})
    expect_equal("incidents", run.report.get("incidents"), None)
    headline = re.compile(rf"{re.escape(place)}(, launched at \S+)? on rank 1")
    for what, text in ("the console", run.output), ("JUnit", run.junit_failure(name)):
        expect(headline.search(text), f"{what} does not say {place} on rank 1: {text[:300]!r}")
    if "--guard" in flags:
        expect_equal("the guard's tests", run.report["guard"]["tests"], {"guarded": 10})
    return f"1 failed, 9 passed: {place} on rank 1"


def under_mpi(s: Scratch, flag: str) -> str:
    """The launcher and the number of ranks come from the ctest entry."""
    expect((s.build / "ranks_test").exists(), "ranks_test was not built, since CMake found no MPI")
    tree = s.folder / "tree"
    tree.mkdir()
    entries = (s.build / "CTestTestfile.cmake").read_text().splitlines()
    entry = next(line for line in entries if line.startswith("add_test(") and "ranks_test" in line)
    (tree / "CTestTestfile.cmake").write_text(entry + "\n")
    return expect_rank_one_fails(s, {"paths": [str(tree)]}, "Slab.Uneven", MARK, flag)


def under_torchrun(s: Scratch, flag: str) -> str:
    suite = {"paths": [str(KERNELS / "python/test_ranks.py")], "ranks": 2, "launcher": TORCHRUN}
    return expect_rank_one_fails(s, suite, "test_uneven_slabs", FILL, flag)


def ranks_mpi_guard(s: Scratch) -> str:
    return under_mpi(s, "--guard")


def ranks_mpi_memcheck(s: Scratch) -> str:
    return under_mpi(s, "--memcheck")


def ranks_torchrun_guard(s: Scratch) -> str:
    return under_torchrun(s, "--guard")


def ranks_torchrun_memcheck(s: Scratch) -> str:
    return under_torchrun(s, "--memcheck")


CHECKS: list[Check] = [
    ranks_mpi_guard,
    ranks_mpi_memcheck,
    ranks_torchrun_guard,
    ranks_torchrun_memcheck,
]

"""With no flag, the guard keeps what CUDA promises: it fails no correct test, and passes none that fails plainly."""

import re

from .harness import KERNELS, Check, Json, Run, Scratch, expect

SUITES = ("contract_test", KERNELS / "python/test_contract.py")
RED = ("failed", "crashed")

MOST_UNGUARDED = 3

# The reason under which the guard counts the memory of each Outside test.
OUTSIDE = {
    "Outside.OverrunOfPinnedHostMemory": "pinned",
    "Outside.OverrunOfADeviceVariable": "variable",
    "Outside.OverrunOfAGraphAllocationNode": "graph",
    "test_outside_overrun_of_a_torch_pinned_tensor": "pinned",
}


def name(test: Json) -> str:
    return str(test["name"]).rpartition("::")[2]


def of_kind(run: Run, kind: str) -> list[Json]:
    tests = [test for test in run.tests if re.match(rf"(test_)?{kind}[._]", name(test), re.IGNORECASE)]
    expect(tests, f"no {kind} test ran")
    return tests


def is_counted(test: Json) -> bool:
    """Reports whether the guard says that it did not place the memory which this Outside test overruns."""
    records = (attempt.get("guard_record", {}) for attempt in test["attempts"])
    return any(OUTSIDE[name(test)] in record.get("unguarded", {}) for record in records)


def wrong_as_good_or_loud(run: Run) -> list[Json]:
    """A Good test skips itself where the machine lacks its library or its hardware."""
    good = [test for test in of_kind(run, "good") if test["status"] not in ("passed", "skipped")]
    return good + [test for test in of_kind(run, "loud") if test["status"] not in RED]


def expect_none(wrong: list[Json]) -> None:
    lines = (f"\n     {name(t)} is {t['status']}, guard {t.get('guard')}: {t['message'][:200]!r}" for t in wrong)
    expect(not wrong, "wrong verdicts:" + "".join(lines))


def contract_without_guard(s: Scratch) -> str:
    """Shows that the tests ask only for what the driver itself does."""
    run = s.run(*SUITES, "--no-guard", "-k", "good or loud")
    expect_none(wrong_as_good_or_loud(run))
    return f"no Good test fails, and all {len(of_kind(run, 'loud'))} Loud ones do"


def contract(s: Scratch) -> str:
    run = s.run(*SUITES)
    good, loud, silent, outside = (of_kind(run, kind) for kind in ("good", "loud", "silent", "outside"))
    passed = [test for test in good if test["status"] == "passed"]
    unguarded = [test for test in passed if test.get("guard") != "guarded"]
    expect_none(
        wrong_as_good_or_loud(run)
        + [test for test in silent if test["status"] not in RED]
        + [test for test in outside if test["status"] not in RED and not is_counted(test)]
        + (unguarded if len(unguarded) > MOST_UNGUARDED else [])
    )
    with_pools = [test for test in passed if test.get("pools_on")]
    return (
        f"{len(passed)} of {len(good)} Good tests pass, unguarded {[name(t) for t in unguarded]}, "
        f"with pools on {[name(t) for t in with_pools]}; {len(loud)} Loud and {len(silent)} Silent ones fail; "
        f"{len(outside)} Outside ones fail or are counted"
    )


CHECKS: list[Check] = [contract_without_guard, contract]

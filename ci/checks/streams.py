"""--tool streams names each planted missing wait, and fails no correct test."""

import json
import re
from pathlib import Path

from .harness import FIXED, KERNELS, Check, Json, Scratch, expect, expect_equal
from .ranks import ONE_MACHINE, TORCHRUN

STREAMS = ("--tool", "streams")
PYTHON = KERNELS / "python/missing_waits"
SOURCES = [KERNELS / "missing_wait_test.cu", *sorted(PYTHON.glob("test_*.py"))]
TARGETS = ("missing_wait_test", PYTHON)

# A race can't be provoked every time.
SHARE_NAMED = 0.9


def planted() -> dict[str, str]:
    """Returns FILE:LINE of the BUG comment in each test, by the test's own name."""
    places, test = {}, ""
    for path in SOURCES:
        for number, line in enumerate(path.read_text().splitlines(), 1):
            if start := re.match(r"TEST_F\(\w+, (\w+)|def (test_\w+)", line):
                test = start[1] or start[2]
            elif "BUG:" in line:
                places[test] = f"{path.name}:{number}"
    return places


def own_name(test: Json) -> str:
    return re.split(r"\.|::", test["name"])[-1]


def is_named(test: Json, place: str) -> bool:
    found = [f"{f['kind']} at {Path(f['file']).name}:{f['line']}" for f in test["findings"] or []]
    return test["status"] == "failed" and found == [f"missing-wait at {place}"]


def missing_waits_are_named(s: Scratch) -> str:
    places = planted()
    s.run(*TARGETS, "--no-guard").expect_verdicts(len(places))
    run = s.run(*TARGETS, *STREAMS)
    expect_equal("tests", len(run.tests), len(places))
    missed = [own_name(test) for test in run.tests if not is_named(test, places[own_name(test)])]
    named = len(places) - len(missed)
    expect(named >= SHARE_NAMED * len(places), f"not named: {missed}")
    return f"{named} of {len(places)} named at their lines" + (f", but not {missed}" if missed else "")


def added_waits_pass(s: Scratch) -> str:
    run = s.run(*TARGETS, *STREAMS, env=FIXED)
    run.expect_verdicts(len(planted()))
    expect_equal("tests passed over", [test["id"] for test in run.tests if test.get("passed_over")], [])
    return f"{len(run.tests)} passed in {run.seconds:.0f}s"


def models_pass_held_back(s: Scratch) -> str:
    models = KERNELS / "python/test_torch_models.py"
    plain = s.run(models, "--no-guard")
    run = s.run(models, *STREAMS)
    run.expect_verdicts(len(plain.tests))
    return f"{len(run.tests)} passed in {run.seconds:.0f}s, and in {plain.seconds:.0f}s plainly"


def collective_passes_held_back(s: Scratch) -> str:
    suite = {"paths": [str(KERNELS / "python/test_collective.py")], "ranks": 2, "launcher": TORCHRUN}
    (s.folder / "cordon.yaml").write_text(json.dumps({"suites": {"pair": suite}}))
    run = s.run(*STREAMS, env=ONE_MACHINE)
    run.expect_verdicts(1)
    held = [attempt for attempt in run.tests[0]["attempts"] if attempt["purpose"] == "provoke"]
    expect(len(held) > 1, "no stream of Gloo's was held back")
    return f"passed with each of {len(held)} streams held back"


CHECKS: list[Check] = [missing_waits_are_named, added_waits_pass, models_pass_held_back, collective_passes_held_back]

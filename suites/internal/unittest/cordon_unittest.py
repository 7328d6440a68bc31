"""Lists or runs tests for cordon with unittest's own loader. The one argument is the file of a request."""

from __future__ import annotations

import collections
import contextlib
import faulthandler
import glob
import importlib
import json
import os
import re
import signal
import sys
import time
import unittest
from collections.abc import Iterator
from typing import Any

import cordon_cuda
import cordon_pools

with open(sys.argv[1], encoding="utf-8") as request_file:
    REQUEST = json.load(request_file)
# Tests may replace what they like, and leave it replaced.
RECORDS = os.open(os.path.join(os.path.dirname(sys.argv[1]), "records.jsonl"), os.O_WRONLY | os.O_CREAT | os.O_APPEND)
STDOUT, CLOCK = os.dup(1), time.monotonic

WORST_FIRST = ["failed", "xfailed", "passed", "skipped"]


def record(event: str, **fields: object) -> None:
    os.write(RECORDS, (json.dumps({"event": event, **fields}) + "\n").encode())


def discover() -> unittest.TestSuite:
    """Returns the tests that `python -m unittest` runs, in the working folder or in each of the paths."""
    found = unittest.TestSuite()

    class Collector(unittest.TextTestRunner):
        def run(self, test: Any) -> Any:
            found.addTest(test)

    runner: Any = Collector
    args = REQUEST["args"] or []
    for line in [discovery_line(path, args) for path in REQUEST["paths"] or []] or [args]:
        unittest.main(None, argv=["unittest", *line], testRunner=runner, testLoader=unittest.TestLoader(), exit=False)
    return found


def discovery_line(path: str, args: list[str]) -> list[str]:
    folder, pattern = path, []
    if not os.path.isdir(path):
        folder, pattern = os.path.dirname(path), ["-p", glob.escape(os.path.basename(path))]
    top = folder
    while os.path.isfile(os.path.join(top, "__init__.py")) and top != "/":
        top = os.path.dirname(top)
    return ["discover", "-s", folder, "-t", top, *args, *pattern]


def leaves(test: Any) -> Iterator[Any]:
    if isinstance(test, unittest.BaseTestSuite):
        for inner in test:
            yield from leaves(inner)
    else:
        yield test


def named(suite: unittest.TestSuite) -> dict[str, Any]:
    """Returns the tests by their ids, of which repeats are numbered."""
    seen: collections.Counter[str] = collections.Counter()
    tests = {}
    for test in leaves(suite):
        # The loader stands in for a module that it skips, or can't import.
        name = re.sub(r"^unittest\.loader\.\w+\.", "", test.id())
        seen[name] += 1
        tests[name if seen[name] == 1 else f"{name}#{seen[name]}"] = test
    return tests


def list_tests() -> None:
    tests = named(discover())
    # load_tests may change any test or wrap it in a set-up, so then no module can be loaded by itself.
    custom = any("load_tests" in getattr(module, "__dict__", ()) for module in list(sys.modules.values()))
    for name, test in tests.items():
        module = type(test).__module__
        if module == "unittest.loader" and hasattr(test, "_exception"):
            record("unloadable", name=name, message=str(test._exception))
            continue
        file = getattr(sys.modules.get(module), "__file__", None)
        record(
            "test",
            name=name,
            module=module,
            file=os.path.abspath(file) if file and not module.startswith(("unittest.", "doctest")) else "",
            alone=not custom and f"{name}#2" not in tests,
        )
    record("listed", path=sys.path, files=project_files())


def project_files() -> list[str]:
    """Returns the files of the loaded modules that are within the working folder."""
    files = (getattr(module, "__dict__", {}).get("__file__") for module in list(sys.modules.values()))
    return sorted(file for file in files if isinstance(file, str) and file.startswith(os.getcwd() + "/"))


def load(wanted: list[str]) -> unittest.TestSuite:
    """Returns a suite with the wanted tests. It imports only their modules, if that is enough."""
    if REQUEST["modules"]:
        sys.path[:] = REQUEST["path"]
        with contextlib.suppress(Exception):  # discovery reports it
            modules = [importlib.import_module(name) for name in REQUEST["modules"]]
            suite = unittest.TestSuite(map(unittest.defaultTestLoader.loadTestsFromModule, modules))
            if named(suite).keys() >= set(wanted):
                return suite
    return discover()


def prune(suite: Any, wanted: dict[int, str]) -> bool:
    """Leaves only the wanted tests, within their suites, which may set things up. Reports whether any is left."""
    if not isinstance(suite, unittest.BaseTestSuite):
        return id(suite) in wanted
    kept: list[Any] = [test for test in suite if prune(test, wanted)]
    suite._tests = kept
    return bool(kept)


class Result(unittest.TestResult):
    """Records each test as it ends."""

    def __init__(self, tests: dict[str, Any]) -> None:
        super().__init__()
        self.waiting = dict(tests)
        self.name = ""  # of the test that is running
        self.outcomes: list[tuple[str, str]] = []
        self.began = 0.0

    def startTest(self, test: Any) -> None:
        self.name = next((name for name, waiting in self.waiting.items() if waiting is test), "")
        self.waiting.pop(self.name, None)
        self.outcomes, self.began = [], CLOCK()
        record("started", name=self.name)
        self.announce("started")
        if len(REQUEST["tests"]) > 1:
            cordon_cuda.begin_test(f"[cordon] started {self.name}")

    def stopTest(self, test: Any) -> None:
        status = min((status for status, _ in self.outcomes), key=WORST_FIRST.index, default="")
        if status:
            fault = cordon_cuda.synchronize(REQUEST["fatal_errors"])
            message = "\n\n".join(message for each, message in self.outcomes if each == status)
            record("result", name=self.name, status=status, message=message, duration=CLOCK() - self.began, fault=fault)
            if status == "failed" or fault:
                self.announce("failed")
        self.name = ""

    def announce(self, news: str) -> None:
        if len(REQUEST["tests"]) > 1:
            os.write(STDOUT, f"[cordon] {news} {self.name}\n".encode(errors="replace"))

    def note(self, test: Any, status: str, message: str = "") -> None:
        if self.name:
            self.outcomes.append((status, message))
        elif any(test is waiting for waiting in self.waiting.values()):  # Python 3.12.1 does not start what it skips
            self.startTest(test)
            self.note(test, status, message)
            self.stopTest(test)
        else:
            self.note_fixture(test.id(), status, message)

    def note_fixture(self, fixture: str, status: str, message: str) -> None:
        """Takes what happened in a fixture, which is described as in "setUpClass (module.Class)"."""
        if status == "failed":
            status, message = "error", f"{fixture} failed: {message}"
            record("end failure", message=message)
        owner = fixture.partition("(")[2].rstrip(")") if fixture.startswith("setUp") else None
        for name, test in list(self.waiting.items()):
            if owner in (type(test).__module__, f"{type(test).__module__}.{type(test).__qualname__}"):
                del self.waiting[name]
                record("result", name=name, status=status, message=message)

    def addError(self, test: Any, err: Any) -> None:
        super().addError(test, err)
        self.note(test, "failed", describe(err, self.errors[-1][1]))

    def addFailure(self, test: Any, err: Any) -> None:
        super().addFailure(test, err)
        self.note(test, "failed", describe(err, self.failures[-1][1]))

    def addSubTest(self, test: Any, subtest: Any, err: Any) -> None:
        if err is None:
            self.note(test, "passed")
        else:
            super().addFailure(subtest, err)
            self.note(test, "failed", describe(err, f"in {subtest}\n{self.failures[-1][1]}"))

    def addSuccess(self, test: Any) -> None:
        self.note(test, "passed")

    def addSkip(self, test: Any, reason: str) -> None:
        self.note(test, "skipped", reason)

    def addExpectedFailure(self, test: Any, err: Any) -> None:
        self.note(test, "xfailed", describe(err, ""))

    def addUnexpectedSuccess(self, test: Any) -> None:
        super().addUnexpectedSuccess(test)
        self.note(test, "failed", "it is marked as an expected failure, but passed")


def describe(err: Any, traceback: str) -> str:
    """Puts the exception's first line ahead of its traceback, as a headline."""
    headline = str(err[1]).strip().partition("\n")[0]
    return f"{err[0].__name__}: {headline}\n\n{traceback}"


def run_tests() -> bool:
    suite = load(REQUEST["tests"])
    found = named(suite)
    tests = {name: found[name] for name in REQUEST["tests"] if name in found}
    prune(suite, {id(test): name for name, test in tests.items()})
    result = Result(tests)
    cordon_pools.listeners.append(lambda asked: record("blind", message=asked))
    suite(result)
    return result.wasSuccessful()


def main() -> int:
    sys.path[0] = os.getcwd()  # as under python -m
    faulthandler.register(signal.SIGTERM, file=os.dup(2), chain=True)  # which is how cordon ends a test that hangs
    if os.environ.get("CORDON_POOLS") == "off":
        cordon_pools.switch_off()
    if REQUEST["tests"]:
        return 0 if run_tests() else 1
    list_tests()
    return 0


if __name__ == "__main__":
    sys.exit(main())

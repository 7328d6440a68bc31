"""Finds the snapshots that no test uses, for which syrupy fails a session.

To syrupy in one process, the snapshots of every other process's tests look unused. So each
process notes what it saw and used, and a last one looks at the notes of all. A snapshot is
noted as its file and its name, and an empty name stands for the whole file.
"""

from __future__ import annotations

import hashlib
import json
import os
from pathlib import Path
from typing import Any

import pytest
from cordon_request import Request

WHOLE_FILE = "unknown snapshot"  # as syrupy names it


def _note(request: Request, kind: str, items: list[Any]) -> None:
    """Keeps a list under the name of its content, since the tests of one file all see the same."""
    text = json.dumps(sorted(items))
    path = Path(request.shared, f"{kind}-{hashlib.sha256(text.encode()).hexdigest()}.snapshots")
    if not path.exists():
        partial = path.with_suffix(f".{os.getpid()}")
        partial.write_text(text)
        partial.rename(path)


def _noted(request: Request, kind: str) -> list[Any]:
    paths = Path(request.shared).glob(f"**/{kind}-*.snapshots")  # a second listing's folder is in the first's
    return [item for path in paths for item in json.loads(path.read_text())]


def _snapshots(collections: Any) -> list[tuple[str, str]]:
    return [(file.location, "" if one.name == WHOLE_FILE else one.name) for file in collections for one in file]


def unused(request: Request) -> list[tuple[str, str]]:
    """Returns the snapshots that some process saw, and none used."""
    used = {(file, part) for file, name in _noted(request, "used") for part in (name, "")}
    return sorted({(file, name) for file, name in _noted(request, "seen")} - used)


def takes_snapshots(item: pytest.Item) -> bool:
    return "snapshot" in getattr(item, "fixturenames", ())


class Usage:
    """Notes what the tests of this process did with their snapshots."""

    def __init__(self, request: Request) -> None:
        self.request = request
        self.passed: list[str] = []

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if report.when == "call" and report.passed:
            self.passed.append(report.nodeid)

    @pytest.hookimpl(trylast=True)
    def pytest_sessionfinish(self, session: Any) -> None:
        report = session.config._syrupy.report
        if report and report.assertions:
            _note(self.request, "seen", _snapshots(report.unused) + _snapshots(report.used))
            _note(self.request, "used", _snapshots(report.used))
            _note(self.request, "passed", self.passed)


class Unused:
    """Runs no tests, and records each unused snapshot, but for those of a test that has not passed here."""

    def __init__(self, request: Request) -> None:
        self.request = request

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: pytest.Session) -> bool:
        from syrupy.location import PyTestLocation  # type: ignore[import-not-found, unused-ignore]

        passed = set(_noted(self.request, "passed"))
        others = [PyTestLocation(item) for item in session.items if takes_snapshots(item) and item.nodeid not in passed]
        for file, name in unused(self.request):
            owners = (test for test in others if test.matches_snapshot_location(file))
            if not any(not name or test.matches_snapshot_name(name) for test in owners):
                self.request.record("unused", path=os.path.relpath(file), name=name)
        self.request.record("checked")
        return True

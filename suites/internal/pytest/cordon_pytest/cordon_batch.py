"""The plugin for a process that runs several tests."""

from __future__ import annotations

from collections import Counter
from collections.abc import Generator
from time import monotonic, process_time
from typing import Any

import pytest
from cordon_record import is_rerun
from cordon_request import Request
from cordon_tracebacks import remember_statements

# A process works this many times as long as its successor would take to get ready.
WORK_PER_SETUP = 5


class Batch:
    """Keeps the exit code for what no test's record shows, and ends a batch early."""

    def __init__(self, request: Request, items: list[pytest.Item], names: dict[pytest.Item, str]) -> None:
        self.request = request
        self.items = items  # the very list that pytest goes through
        self.names = names
        self.nodeids = {item.nodeid for item in names}
        self.failed: Counter[str] = Counter()  # reports by node id, since a test may have several
        self.hidden = 0
        self.done = 0
        self.began = monotonic()
        self.startup = process_time()  # of importing and collecting, unless a parent did that
        self.fixtures: dict[object, float] = {}  # how long each that is set up now took
        remember_statements()

    @pytest.hookimpl(hookwrapper=True)
    def pytest_fixture_setup(self, fixturedef: object) -> Generator[None, Any, None]:
        began = monotonic()
        yield
        self.fixtures[fixturedef] = monotonic() - began

    def pytest_fixture_post_finalizer(self, fixturedef: object) -> None:
        self.fixtures.pop(fixturedef, None)

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_protocol(self, item: pytest.Item, nextitem: pytest.Item | None) -> Generator[None, Any, None]:
        yield
        self.done += 1
        if nextitem in self.names:
            if 0 < self.request.maxfail <= len(self.failed):
                self.end_after(item)
            elif self.request.enough and self.has_done_enough(len(self.items) - self.done):
                self.end_after(nextitem)  # for which pytest has kept fixtures
        if nextitem is None or item is self.items[-1]:
            # The other tests pass only with exit 0, which pytest now derives from this count.
            failures = sum(self.failed.values())
            item.session.testsfailed -= failures - self.hidden
            self.hidden = failures

    def end_after(self, last: pytest.Item) -> None:
        end = self.items.index(last) + 1
        for postponed in self.items[end:]:
            self.request.record("result", name=self.names[postponed], status="notrun", message="")
        del self.items[end:]

    def has_done_enough(self, left: int) -> bool:
        enough = max(self.request.enough, WORK_PER_SETUP * (self.startup + sum(self.fixtures.values())))
        worked = monotonic() - self.began
        nearly_done = left * worked / self.done < enough / 2
        return worked > enough and not nearly_done

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if is_rerun(report):  # the plugin takes the failed subtests of that try off pytest's count
            del self.failed[report.nodeid]
        elif report.failed and not hasattr(report, "wasxfail") and report.nodeid in self.nodeids:
            self.failed[report.nodeid] += 1

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> Generator[None, Any, None]:
        session.testsfailed += self.hidden  # for the summary
        yield

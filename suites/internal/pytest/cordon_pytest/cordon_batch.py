"""The plugin for a process that runs several tests."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Generator
from time import monotonic
from typing import Any

import pytest
from cordon_record import Requested, is_rerun
from cordon_request import Request, Test
from cordon_tracebacks import remember_statements

# A process works this many times as long as its successor would take to set the fixtures up again.
WORK_PER_SETUP = 20


class Batch:
    """Asks for more tests as it goes, and keeps the exit code for what no test's record shows."""

    def __init__(
        self,
        request: Request,
        items: list[pytest.Item],
        requested: dict[pytest.Item, Requested],
        find: Callable[[Test], pytest.Item | None],
    ) -> None:
        self.request = request
        self.items = items  # the very list that pytest goes through
        self.requested = requested
        self.find = find  # which also adds the test to those requested
        self.hungry = request.fed
        self.nodeids = {item.nodeid for item in items}
        self.failed: Counter[str] = Counter()  # reports by node id, since a test may have several
        self.hidden = 0
        self.begun: set[pytest.Item] = set()
        self.began = monotonic()
        self.fixtures: dict[object, float] = {}  # how long each that is set up now took
        remember_statements()
        self.look_ahead()

    def look_ahead(self) -> None:
        """Gets the test after the next, since pytest must know it to keep or end the next one's fixtures."""
        while self.hungry and len(self.items) < len(self.begun) + 2:
            test = None if self.has_done_enough() else self.request.ask_for_test(len(self.failed))
            if test is None:
                self.hungry = False
            elif item := self.find(test):
                self.items.append(item)
                self.nodeids.add(item.nodeid)

    def has_done_enough(self) -> bool:
        return monotonic() - self.began > max(self.request.enough, WORK_PER_SETUP * sum(self.fixtures.values()))

    @pytest.hookimpl(hookwrapper=True)
    def pytest_fixture_setup(self, fixturedef: object) -> Generator[None, Any, None]:
        began = monotonic()
        yield
        self.fixtures[fixturedef] = monotonic() - began

    def pytest_fixture_post_finalizer(self, fixturedef: object) -> None:
        self.fixtures.pop(fixturedef, None)

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_protocol(self, item: pytest.Item, nextitem: pytest.Item | None) -> Generator[None, Any, None]:
        self.begun.add(item)
        yield
        if nextitem in self.requested:
            if 0 < self.request.maxfail <= len(self.failed):
                self.end_after(item)
            self.look_ahead()
        if nextitem is None or item is self.items[-1]:
            # The other tests pass only with exit 0, which pytest now derives from this count.
            failures = sum(self.failed.values())
            item.session.testsfailed -= failures - self.hidden
            self.hidden = failures

    def end_after(self, last: pytest.Item) -> None:
        end = self.items.index(last) + 1
        for postponed in self.items[end:]:
            self.request.record("result", name=self.requested[postponed].name, status="notrun", message="")
        del self.items[end:]
        self.hungry = False

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if is_rerun(report):  # the plugin takes the failed subtests of that try off pytest's count
            del self.failed[report.nodeid]
        elif report.failed and not hasattr(report, "wasxfail") and report.nodeid in self.nodeids:
            self.failed[report.nodeid] += 1

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> Generator[None, Any, None]:
        session.testsfailed += self.hidden  # for the summary
        yield

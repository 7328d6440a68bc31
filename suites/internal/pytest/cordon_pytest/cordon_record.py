"""Records what became of each test."""

from __future__ import annotations

import copy
import io
import os
import re
import sys
import textwrap
from collections.abc import Generator, Iterator
from typing import Any, NamedTuple

import cordon_cuda
import cordon_serve
import pytest
from _pytest._io import TerminalWriter
from cordon_request import Request

# A test's status is the worst of its reports', since pytest reports the parent
# of a failed subtest as passed.
WORST_FIRST = ["failed", "error", "flaky", "xfailed", "skipped", "passed"]
MAX_MESSAGE = 8 << 10  # as framework.MaxMessage
# pytest quotes a docstring with line numbers, or with question marks if it knows none.
DOCSTRING_LINE = re.compile(r"(\d{3,}|\?{3}) ")


def is_rerun(report: pytest.TestReport | pytest.CollectReport) -> bool:
    """Reports whether a plugin has set this try at a test aside, to run the test again."""
    return not (report.passed or report.skipped or report.failed)


def describe(report: pytest.TestReport | pytest.CollectReport) -> tuple[str, str]:
    """Returns one report's status, and a message whose first line stands alone."""
    if report.passed:
        return "passed", ""
    if report.skipped:
        if hasattr(report, "wasxfail"):
            return "xfailed", str(report.wasxfail)
        reason = report.longrepr[2] if isinstance(report.longrepr, tuple) else report.longreprtext
        return "skipped", reason.replace("Skipped: ", "", 1)
    text = _traceback(report)
    crash: Any = getattr(report.longrepr, "reprcrash", None)
    errors = [line[1:].strip() for line in text.splitlines() if line.startswith("E ")]
    headline = crash.message.partition("\n")[0] if crash else errors[-1] if errors else _doctest_headline(report)
    message = f"{headline}\n\n{text}".strip()
    if is_rerun(report):
        return "flaky", "a plugin ran it again after: " + message
    if report.when in ("setup", "teardown"):
        return "error", f"{report.when} failed: {message}"
    return "failed", message


def _traceback(report: pytest.TestReport | pytest.CollectReport) -> str:
    """Returns report.longreprtext, but with the indentation of its first line."""
    text = io.StringIO()
    writer = TerminalWriter(text)
    writer.hasmarkup = False
    report.toterminal(writer)
    return text.getvalue().strip("\n")


def _doctest_headline(report: pytest.TestReport | pytest.CollectReport) -> str:
    """Puts the first failing example of a doctest on one line with what came of it."""
    for _, lines in getattr(report.longrepr, "reprlocation_lines", []):
        source = [line for line in lines if DOCSTRING_LINE.match(line)]
        example = next((line.partition(">>>")[2] for line in reversed(source) if ">>>" in line), "")
        outcome = " ".join(lines[lines.index(source[-1]) + 1 :] if source else lines).partition("Traceback")[0]
        return textwrap.shorten(f"doctest {example}: {outcome}", width=200)
    return ""


def _log_errors(message: str) -> None:
    """Prints a failure without its traceback. cordon reads the log for signs such as a lack of GPU memory."""
    lines = message.splitlines()
    errors = [line for line in lines if line.startswith("E ")] or lines[:1]
    os.write(cordon_serve.STDERR, "\n".join(["", *errors, ""]).encode(errors="replace"))


def _set_aside(report: pytest.TestReport, outcome: Any) -> pytest.TestReport:
    """Returns a failed subtest's report with another outcome, and any other as it is."""
    if report.failed and hasattr(report, "context"):
        report = copy.copy(report)
        report.outcome = outcome
    return report


class Requested(NamedTuple):
    name: str  # cordon's
    doubt: str  # why its id can't be relied on, or ""


class Recorder:
    def __init__(self, request: Request, requested: dict[pytest.Item, Requested]) -> None:
        self.request = request
        self.requested = requested
        self.shared = request.is_shared
        self.pid = os.getpid()
        self.item: pytest.Item | None = None  # reports have only a node id, which tests can share
        self.reports: list[pytest.TestReport] = []

    def running(self, nodeid: str) -> Requested | None:
        return self.requested.get(self.item) if self.item and self.item.nodeid == nodeid else None

    def announce(self, news: str, name: str) -> None:
        """Lets cordon time and stop a batch."""
        if self.shared:
            os.write(cordon_serve.STDERR, f"\n[cordon] {news} {name}\n".encode(errors="replace"))

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> Generator[None, Any, None]:
        if item is not self.item:  # a plugin that reruns a test adds to its reports
            self.item, self.reports = item, []
        yield

    def pytest_runtest_logstart(self, nodeid: str) -> None:
        if test := self.running(nodeid):
            self.request.record("started", name=test.name, doubt=test.doubt)
            self.announce("started", test.name)
            if self.shared:
                cordon_cuda.begin_test(f"[cordon] started {test.name}")

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if is_rerun(report):  # the subtests of that try were reported as they ended, before the plugin could tell
            self.reports = [_set_aside(earlier, report.outcome) for earlier in self.reports]
        subtest = hasattr(report, "context")
        if report.failed or not subtest:
            self.reports.append(report)

    def pytest_runtest_logfinish(self, nodeid: str) -> None:
        # A test that forks and lets its child return must not be recorded twice.
        if (test := self.running(nodeid)) is None or os.getpid() != self.pid:
            return
        reports = [report for report in self.reports if report.nodeid == nodeid]
        # Passing needs the test's own call, which --setup-only leaves out.
        outcomes = [describe(report) for report in reports if report.when == "call" or not report.passed]
        if not outcomes:
            return
        status, message = min(outcomes, key=lambda outcome: WORST_FIRST.index(outcome[0]))
        if status in ("failed", "error"):
            message = "\n\n".join([message, *self.rest_of_failure(reports, message)])
            self.log_failure(message)
        fault = cordon_cuda.synchronize(self.request.fatal_errors)
        self.request.record(
            "result",
            name=test.name,
            status=status,
            message=message,
            duration=sum(report.duration for report in reports),
            fault=fault,
        )
        if fault:
            self.announce("failed", test.name)

    def log_failure(self, message: str) -> None:
        """Prints a failure only if its message can't do all that is needed of it."""
        if self.shared:
            _log_errors(message)
        elif len(message.encode(errors="replace")) > MAX_MESSAGE or "CORDON_RANK" in os.environ:
            # cordon keeps just the ends of a long message, and the message of just one rank.
            text = message.partition("\n")[2] or message
            os.write(cordon_serve.STDERR, f"{text}\n".encode(errors="replace"))

    def rest_of_failure(self, reports: list[pytest.TestReport], message: str) -> Iterator[str]:
        """Yields what else pytest's summary would say of a failed test: its other errors, and what it logged."""
        yield from (text for report in reports if report.failed and (text := describe(report)[1]) != message)
        shown = self.item.config.getoption("showcapture", "all") if self.item else "all"
        for title, text in reports[-1].sections:
            if shown == "all" or shown in title.split():
                yield f"----- {title} -----\n{text}"

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        session.config.option.tbstyle = "no"  # each failure has its own message
        # This plugin would take a second to import Hypothesis, for a summary with nothing in it.
        plugins = session.config.pluginmanager
        if "hypothesis" not in sys.modules and (plugin := plugins.getplugin("hypothesispytest")):
            plugins.unregister(plugin)

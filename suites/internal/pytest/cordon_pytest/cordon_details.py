"""Records what pytest would report of a test beside its status.

Each record here is about the test that started last, or about the listing if none has.
"""

from __future__ import annotations

import linecache
import os
import re
import sys
import traceback
import warnings
from collections.abc import Callable, Generator
from typing import Any

import pytest
from cordon_collect import Collector, Runner
from cordon_serve import STARTING_ENVIRONMENT

# A loop can raise a warning with a new text each time round.
MAX_RAISED = 10
# A virtual environment is often inside the project.
INSTALLED = re.compile(r"/(site-packages|dist-packages|lib/python[\d.]+|cordon_pytest)/")


class Details:
    def __init__(self, collector: Collector) -> None:
        self.collector = collector  # its request is replaced in a forked child
        self.shows_warnings = True
        self.root = ""
        self.nodeid = ""
        self.raised: set[str] = set()  # by the test with that id
        self.all_passed = True

    def record(self, event: str, **fields: object) -> None:
        self.collector.request.record(event, **fields)

    def pytest_configure(self, config: pytest.Config) -> None:
        self.shows_warnings = not config.getoption("disable_warnings", False)
        self.root = os.path.join(config.rootpath, "")

    def pytest_warning_recorded(self, warning_message: warnings.WarningMessage, when: str, nodeid: str) -> None:
        if not self.shows_warnings or (when != "runtest" and self.collector.request.mode != "list"):
            return
        if nodeid != self.nodeid:
            self.nodeid, self.raised = nodeid, set()
        where = f"{warning_message.filename.replace(self.root, '', 1)}:{warning_message.lineno}"
        text = f"{where}: {warning_message.category.__name__}: {warning_message.message}"
        if text not in self.raised and len(self.raised) < MAX_RAISED:
            self.raised.add(text)
            self.record("raised", message=text)

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if report.when == "teardown":
            for name, value in report.user_properties:
                self.record("property", key=str(name), value=str(value))
        if report.passed and hasattr(report, "wasxfail"):
            message = f"it is marked xfail, but passed: {report.wasxfail}".rstrip(": ")
            self.record("caveat", risk="unexpected-pass", message=message)
        # After another test's failure in this process, plain pytest may have skipped it too.
        if self.all_passed and _skipped_for_dependency(report):
            self.record(
                "caveat",
                risk="unmet-dependency",
                message="pytest-dependency skipped it, as a test that it depends on "
                "is not among the earlier tests of this run",
            )
        elif not report.passed:
            self.all_passed = False

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self, call: pytest.CallInfo[None]) -> Generator[None, Any, None]:
        outcome = yield
        if call.excinfo and outcome.excinfo is None and outcome.get_result().failed:
            self.record_failing_line(call.excinfo.value)

    def record_failing_line(self, error: BaseException) -> None:
        """Records the innermost line of the project's own that the error passed through."""
        for frame, line in reversed(list(traceback.walk_tb(error.__traceback__))):
            path = frame.f_code.co_filename
            hidden = any(names.get("__tracebackhide__") for names in (frame.f_locals, frame.f_globals))
            if path.startswith(self.root) and not hidden and not INSTALLED.search(path):
                is_check = isinstance(error, (AssertionError, pytest.fail.Exception))
                check = linecache.getline(path, line).strip() if is_check else ""
                self.record("failed at", path=path, line=line, message=check)
                return

    @pytest.fixture(scope="session")
    def record_testsuite_property(self) -> Callable[[str, object], None]:
        """Takes the place of pytest's own, which does nothing without --junitxml."""
        return lambda name, value: self.record("suite property", key=str(name), value=str(value))

    @pytest.fixture
    def record_xml_attribute(self, record_property: Callable[[str, object], None]) -> Callable[[str, object], None]:
        """Keeps as a property what pytest would write to its own JUnit file."""
        return record_property

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> Generator[None, Any, None]:
        """Notes the files that are written anew from here on, which is when plugins write their reports."""
        request = self.collector.request
        cache = getattr(getattr(session.config, "cache", None), "_cachedir", request.shared)
        private = tuple(os.path.join(folder, "") for folder in (STARTING_ENVIRONMENT["TMPDIR"], request.shared, cache))

        def audit(event: str, args: tuple[Any, ...]) -> None:
            if event == "open" and args[2] & os.O_TRUNC and not isinstance(args[0], int):
                path = os.path.abspath(os.fsdecode(args[0]))
                if not path.startswith((*private, "/dev/")) and "__pycache__" not in path:
                    request.record("wrote", path=path)

        if isinstance(self.collector, Runner) and self.collector.running:
            sys.addaudithook(audit)
        yield


def _skipped_for_dependency(report: pytest.TestReport) -> bool:
    # A skip's report holds the file, line and reason.
    return report.skipped and isinstance(report.longrepr, tuple) and "pytest_dependency" in report.longrepr[0]

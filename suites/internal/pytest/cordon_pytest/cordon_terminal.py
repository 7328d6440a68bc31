"""Keeps pytest's account of its session out of a test's log.

cordon tells what ran and what failed. A second session under each failure would end in a line that looks like
the result of the whole run. What is written while a test runs, such as a live log, is kept.
"""

from __future__ import annotations

from collections.abc import Generator
from typing import Any

import pytest


class QuietTerminal:
    def __init__(self) -> None:
        self.muted = True

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionstart(self, session: pytest.Session) -> None:
        config = session.config
        if config.getoption("usepdb", False) or config.getoption("trace", False):
            return  # someone is at the terminal
        if config.pluginmanager.has_plugin("terminalreporter"):
            writer: Any = config.get_terminal_writer()
            write = writer.write
            writer.write = lambda *args, **kwargs: None if self.muted else write(*args, **kwargs)

    def during_hook(self, *, muted: bool) -> Generator[None, Any, None]:
        before, self.muted = self.muted, muted
        yield
        self.muted = before

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_protocol(self) -> Generator[None, Any, None]:
        yield from self.during_hook(muted=False)

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_internalerror(self) -> Generator[None, Any, None]:
        yield from self.during_hook(muted=False)

    # Plugins may have their say at the end. pytest's own summary is made around these two.
    @pytest.hookimpl(hookwrapper=True, trylast=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> Generator[None, Any, None]:
        yield from self.during_hook(muted=False)
        if session.shouldfail:
            print(session.shouldfail)

    @pytest.hookimpl(hookwrapper=True, trylast=True)
    def pytest_terminal_summary(self) -> Generator[None, Any, None]:
        yield from self.during_hook(muted=False)

    @pytest.hookimpl(tryfirst=True)
    def pytest_unconfigure(self) -> None:
        self.muted = False

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_logstart(self) -> Generator[None, Any, None]:
        yield from self.during_hook(muted=True)

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_logreport(self) -> Generator[None, Any, None]:
        yield from self.during_hook(muted=True)

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_logfinish(self) -> Generator[None, Any, None]:
        yield from self.during_hook(muted=True)

    def pytest_keyboard_interrupt(self, excinfo: pytest.ExceptionInfo[BaseException]) -> None:
        """Says why the session was cut short, as by pytest.exit()."""
        print(excinfo.exconly())

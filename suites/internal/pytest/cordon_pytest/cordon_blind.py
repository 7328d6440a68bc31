"""Records the tests that ask about a memory pool which cordon has switched off, and so get no true answer."""

from __future__ import annotations

from collections.abc import Generator
from typing import Any

import cordon_pools
import pytest
from cordon_collect import Collector


class Blind:
    """A fixture that several tests share may judge them all, as a module's leak check does."""

    def __init__(self, collector: Collector) -> None:
        self.collector = collector  # its request is replaced in a forked child
        self.started = False
        self.shared_fixtures = 0  # that are being set up
        self.tearing_down = False
        self.recorded: set[tuple[str, bool]] = set()  # for this test
        cordon_pools.listeners[:] = [self.asked]

    def asked(self, name: str) -> None:
        # A check of one test has asked before its teardown as well. Otherwise it can't be told from a shared one.
        in_shared_teardown = self.tearing_down and (name, False) not in self.recorded
        shared = self.shared_fixtures > 0 or in_shared_teardown
        if self.started and (name, shared) not in self.recorded:
            self.recorded.add((name, shared))
            self.collector.request.record("all blind" if shared else "blind", message=name)

    def pytest_runtest_logstart(self) -> None:
        self.started, self.tearing_down, self.recorded = True, False, set()

    @pytest.hookimpl(hookwrapper=True)
    def pytest_fixture_setup(self, fixturedef: Any) -> Generator[None, Any, None]:
        shared = fixturedef.scope != "function"
        self.shared_fixtures += shared
        yield
        self.shared_fixtures -= shared

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_teardown(self) -> None:
        self.tearing_down = True

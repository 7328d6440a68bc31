"""Fits pytest-timeout's limits to cordon's processes."""

from __future__ import annotations

import math
from typing import Any

import pytest
from cordon_collect import Collector


class Timeout:
    def __init__(self, collector: Collector) -> None:
        self.collector = collector  # its request is replaced in a forked child

    @pytest.hookimpl(tryfirst=True)
    def pytest_configure(self, config: pytest.Config) -> None:
        """Cancels the limit on the session, which every child would count from its parent's start."""
        if not hasattr(config.option, "session_timeout"):
            return
        if config.option.session_timeout is not None or config.getini("session_timeout"):
            config.option.session_timeout = math.inf
            if self.collector.request.mode == "list":
                message = "pytest's --session-timeout is ignored, as each process is a session; use --run-timeout"
                self.collector.request.record("warning", message=message)

    @pytest.hookimpl(tryfirst=True, optionalhook=True)
    def pytest_timeout_set_timer(self, item: pytest.Item, settings: Any) -> object:
        """Stretches a test's limit as cordon stretches its own."""
        stretched = settings._replace(timeout=settings.timeout * self.collector.request.slowdown)
        set_timer = item.config.pluginmanager.subset_hook_caller("pytest_timeout_set_timer", [self])
        return set_timer(item=item, settings=stretched)

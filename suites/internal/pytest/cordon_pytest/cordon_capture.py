"""Switches pytest's capture back on for the hooks that read it, since they may fail a test for what it printed."""

from __future__ import annotations

import os
from collections.abc import Generator
from typing import Any

import cordon_files
import cordon_serve
import pytest

# A report's sections have these titles, each followed by the phase of the test.
TITLES = ("Captured stdout ", "Captured stderr ")


class Capture:
    """This plugin must see the options before Settings changes them."""

    def __init__(self) -> None:
        self.method = "no"  # as the user has it
        self.manager: Any = None  # pytest's, until the first test starts
        self.hooks: Any = None

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_load_initial_conftests(self, early_config: pytest.Config) -> Generator[None, Any, None]:
        self.method = getattr(early_config.known_args_namespace, "capture", "no")
        yield
        self.manager, self.hooks = early_config.pluginmanager.getplugin("capturemanager"), early_config.hook

    def is_read(self) -> bool:
        """Reports whether a file with a hook for reports seems to use their capstdout or capstderr."""
        hooks = self.hooks.pytest_runtest_makereport, self.hooks.pytest_runtest_logreport
        functions = [each.function for hook in hooks for each in hook.get_hookimpls() if each.plugin is not self]
        files = {function.__code__.co_filename for function in functions if hasattr(function, "__code__")}
        return cordon_files.mention(set(filter(os.path.isfile, files)), ".capstd")

    def pytest_runtest_logstart(self) -> None:
        """Starts capturing only now, so that forked tests don't share the capture's files."""
        manager, self.manager = self.manager, None
        if manager and self.is_read():
            manager.stop_global_capturing()
            manager._method = self.method
            manager.start_global_capturing()
            manager.suspend_global_capture()

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        """Passes on to the test's log what pytest has captured."""
        for title, text in report.sections:
            if title.startswith(TITLES) and title.endswith(f" {report.when}"):
                os.write(cordon_serve.STDERR, text.encode(errors="replace"))

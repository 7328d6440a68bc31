"""Fits the user's pytest options to being one process among many."""

from __future__ import annotations

import os
import shutil
import tempfile
from collections.abc import Generator
from pathlib import Path
from typing import Any

import pytest
from cordon_request import Request


class Settings:
    """Cancels the options that would start more processes or share a file."""

    def __init__(self, request: Request) -> None:
        self.request = request
        self.broken_conftest = False

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_load_initial_conftests(self, early_config: pytest.Config) -> Generator[None, Any, None]:
        options = early_config.known_args_namespace  # what capture and pytest-cov start from
        self.adjust(options)
        # The first call makes and deletes a trial file. pytest's capture would have got that done.
        tempfile.gettempdir()
        if getattr(options, "cov_source", None) and self.request.mode != "coverage":
            folder = tempfile.mkdtemp(prefix="measured", dir=self.request.shared)
            os.environ["COVERAGE_FILE"] = os.path.join(folder, ".coverage")
            options.cov_report, options.cov_fail_under, options.cov_append = {"": None}, 0, False
        outcome = yield
        # pytest exits with "usage error" for this too, but it is a broken test.
        self.broken_conftest = outcome.excinfo is not None

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_cmdline_main(self, config: pytest.Config) -> Generator[None, Any, None]:
        self.adjust(config.option)
        yield

    def adjust(self, options: Any) -> None:
        fixed: dict[str, object] = {
            "capture": "no",  # cordon captures, and keeps what a crash prints
            "no_header": True,
            "maxfail": 0,
            "continue_on_collection_errors": True,
            "basetemp": None,  # pytest empties it; each test has its own TMPDIR
            "numprocesses": 0,
            "dist": "no",
            "distload": False,
            "tx": [],
            "forked": False,
            "lf": False,  # pytest's cache changes under a run, and with it the selection
            "stepwise": False,
        }
        if self.request.mode != "list":
            # The listing has emptied these folders, and other tests' processes are filling them.
            fixed.update(cacheclear=False, clean_alluredir=False)
        for name, value in fixed.items():
            if hasattr(options, name):
                setattr(options, name, value)


class Coverage:
    """Runs no tests, and hands pytest-cov the data of the processes that did."""

    def __init__(self, request: Request) -> None:
        self.request = request

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection(self, session: pytest.Session) -> bool:
        plugin: Any = session.config.pluginmanager.getplugin("_cov")
        data_file = plugin.cov_controller.cov.config.data_file
        plugin.cov_controller.cov.set_option("run:disable_warnings", ["no-data-collected", "module-not-imported"])
        session.items = []
        measured = Path(self.request.shared).glob("**/measured*/.coverage*")  # a second listing's folder is in the first's
        for number, path in enumerate(measured):
            shutil.copy(path, f"{data_file}.cordon.{number}")
        return True

    def pytest_sessionfinish(self, exitstatus: int) -> None:
        passed = exitstatus == pytest.ExitCode.NO_TESTS_COLLECTED
        self.request.record("coverage", status="passed" if passed else "failed")

    @pytest.hookimpl(trylast=True)
    def pytest_configure(self, config: pytest.Config) -> None:
        config.option.verbose = -2  # only pytest-cov has something to say

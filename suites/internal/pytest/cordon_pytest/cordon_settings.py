"""Fits the user's pytest options to being one process among many."""

from __future__ import annotations

import json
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
        self.limit = 0.0  # in a shard, the one that is left for the merge to apply

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection(self, session: pytest.Session) -> bool:
        plugin: Any = session.config.pluginmanager.getplugin("_cov")
        data_file = plugin.cov_controller.cov.config.data_file
        plugin.cov_controller.cov.set_option("run:disable_warnings", ["no-data-collected", "module-not-imported"])
        session.items = []
        if self.request.sharded:
            self.limit, plugin.options.cov_fail_under = plugin.options.cov_fail_under or 0, 0
        # A second listing's folder is in the first's.
        measured = Path(self.request.shared).glob("**/measured*/.coverage*")
        for number, path in enumerate(measured):
            shutil.copy(path, f"{data_file}.cordon.{number}")
        return True

    def pytest_sessionfinish(self, session: pytest.Session, exitstatus: int) -> None:
        passed = exitstatus == pytest.ExitCode.NO_TESTS_COLLECTED
        measured = self.measured(session.config.pluginmanager.getplugin("_cov")) if self.limit else None
        self.request.record("coverage", status="passed" if passed else "failed", measured=measured)

    def measured(self, plugin: Any) -> dict[str, object]:
        """Returns the limit, and what this shard left uncovered of each file."""
        cov, files = plugin.cov_controller.cov, {}
        if cov.get_data().measured_files():
            report = Path(self.request.scratch, "coverage.json")
            cov.json_report(outfile=str(report), ignore_errors=True)
            for name, file in json.loads(report.read_text())["files"].items():
                total = file["summary"]["num_statements"] + file["summary"].get("num_branches", 0)
                missing = [[line, 0] for line in file["missing_lines"]] + file.get("missing_branches", [])
                files[name] = {"total": total, "missing": missing}
        precision = getattr(plugin.options, "cov_precision", cov.config.precision)
        return {"limit": self.limit, "precision": precision, "files": files}

    @pytest.hookimpl(trylast=True)
    def pytest_configure(self, config: pytest.Config) -> None:
        config.option.verbose = -2  # only pytest-cov has something to say

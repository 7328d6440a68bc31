"""Deals with the plugins that take one process for the whole session."""

from __future__ import annotations

import os
from typing import NamedTuple

import cordon_snapshots
import pytest
from cordon_request import Request


class SessionFile(NamedTuple):
    """An option that writes one file about all the tests."""

    flag: str
    option: str  # its name in config.option
    instead: str
    report: str = ""  # the option that names its file, if that is a report of how the tests went


_OWN_REPORT = "give cordon {} FILE, before any --"
_PLAIN_PYTEST = "measure with plain pytest"
SESSION_FILES = [
    SessionFile("--junitxml", "xmlpath", _OWN_REPORT.format("--junit"), "xmlpath"),
    SessionFile("--html", "htmlpath", _OWN_REPORT.format("--html"), "htmlpath"),
    SessionFile("--json-report", "json_report", _OWN_REPORT.format("--json"), "json_report_file"),
    SessionFile("--report-log", "report_log", _OWN_REPORT.format("--json"), "report_log"),
    SessionFile("--store-durations", "store_durations", "use cordon's --shard and --timings"),
    SessionFile("--benchmark-json", "benchmark_json", _PLAIN_PYTEST),
    SessionFile("--benchmark-save", "benchmark_save", _PLAIN_PYTEST),
    SessionFile("--benchmark-autosave", "benchmark_autosave", _PLAIN_PYTEST),
]


def _snapshot_rewriter(config: pytest.Config) -> str:
    """Returns the option that would rewrite a file of snapshots, or "" if there is none."""
    inline = getattr(config.option, "inline_snapshot", None) or ""
    if {"create", "fix", "review", "trim", "update"} & set(inline.split(",")):
        return "--inline-snapshot=" + inline
    return "--snapshot-update" if config.getoption("--snapshot-update", None) else ""


def _limits_warnings(config: pytest.Config) -> bool:
    if not hasattr(config.option, "max_warnings"):  # it came with pytest 9.1
        return False
    return config.option.max_warnings is not None or bool(config.getini("max_warnings"))


class Plugins:
    """Refuses what would damage a file, cancels what would write a wrong one, and has the listing say so."""

    def __init__(self, request: Request) -> None:
        self.request = request
        self.checks_unused_snapshots = False

    def tell(self, event: str, message: str) -> None:
        if self.request.mode == "list":
            self.request.record(event, message=message)

    @pytest.hookimpl(tryfirst=True)
    def pytest_cmdline_main(self, config: pytest.Config) -> int | None:
        options = config.option
        if flag := _snapshot_rewriter(config):
            self.tell(
                "refused",
                f"{flag} would have each test's process delete or overwrite the other tests' snapshots; "
                "update them with plain pytest",
            )
            return pytest.ExitCode.USAGE_ERROR
        if _limits_warnings(config):
            self.tell(
                "refused",
                "--max-warnings can't be applied, as each process would count only its own warnings; "
                "use -W error instead, or lift the limit for cordon with -o max_warnings=. "
                "If the limit is in addopts, give -o addopts= all your other options",
            )
            return pytest.ExitCode.USAGE_ERROR
        for flag, option, instead, report in SESSION_FILES:
            if getattr(options, option, None):
                if path := getattr(options, report, None):
                    self.tell("unwritten", os.path.abspath(os.path.expanduser(os.path.expandvars(path))))
                setattr(options, option, None)
                self.tell("warning", f"pytest's {flag} is ignored, as each process would write its own; {instead}")
        if not getattr(options, "warn_unused_snapshots", True):
            self.checks_unused_snapshots = options.warn_unused_snapshots = True
            config.pluginmanager.register(cordon_snapshots.Usage(self.request))
        if getattr(options, "randomly_seed", None) == "default":
            options.no_header = False  # pytest-randomly seeds the imports as it prints its line there
            if self.request.seed:
                options.randomly_seed = self.request.seed
                self.tell("argument", f"--randomly-seed={self.request.seed}")
        return None

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        if self.request.mode != "list":
            return
        if self.checks_unused_snapshots and any(map(cordon_snapshots.takes_snapshots, session.items)):
            self.request.record("snapshots")
        log = getattr(session.config.pluginmanager.getplugin("logging-plugin"), "log_file_handler", None)
        if log and log.mode == "w" and os.path.isfile(log.baseFilename):
            self.tell(
                "warning",
                f"pytest's --log-file, {log.baseFilename}, will lack tests, as each process starts it anew; "
                "from pytest 8.1, pass --log-file-mode=a after --",
            )

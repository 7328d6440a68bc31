"""The plugins that collect: one to list every test, one to find and run a few."""

from __future__ import annotations

import os
import sys
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import cordon_fork
import cordon_imports
import cordon_serve
import pytest
from cordon_record import Recorder, describe
from cordon_request import Request, Test


def function_of(path: object, name: str) -> tuple[str, str]:
    """Identifies a test's function, whatever its parameters."""
    return str(path), name.partition("::")[2].partition("[")[0]


def by_function(items: Iterable[pytest.Item]) -> dict[tuple[str, str], list[pytest.Item]]:
    groups = defaultdict(list)
    for item in items:
        groups[function_of(item.path, item.nodeid)].append(item)
    return groups


class Collector:
    """Notes what both plugins need of a collection."""

    def __init__(self, request: Request) -> None:
        self.request = request
        self.watch = cordon_fork.Watch()
        self.collected: list[pytest.Item] = []  # before any plugin shuffles or deselects them
        self.uncollected: list[pytest.CollectReport] = []

    def pytest_itemcollected(self, item: pytest.Item) -> None:
        self.collected.append(item)

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if not report.passed:
            self.uncollected.append(report)


class Lister(Collector):
    """Records every test, and whether a parent that has collected could fork."""

    def __init__(self, request: Request) -> None:
        super().__init__(request)
        self.imports = cordon_imports.Imports()

    @pytest.hookimpl(tryfirst=True)
    def pytest_load_initial_conftests(self) -> None:
        self.imports.forget()

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: pytest.Session) -> bool:
        root = session.config.rootpath
        for report in self.uncollected:
            status, message = describe(report)
            if status == "failed":
                status, message = "error", "collection failed: " + message
            self.request.record(
                "uncollected", name=report.nodeid or ".", path=str(root / report.fspath), status=status, message=message
            )
        places = {
            item: (ordinal, len(siblings))
            for siblings in by_function(self.collected).values()
            for ordinal, item in enumerate(siblings)
        }
        for item in {(item.path, item.nodeid): item for item in session.items}.values():
            ordinal, siblings = places.get(item, (0, 0))
            line = item.location[1]
            self.request.record(
                "test",
                name=item.nodeid,
                path=str(item.path),
                line=0 if line is None else line + 1,
                ordinal=ordinal,
                siblings=siblings,
            )
        cov: Any = session.config.pluginmanager.getplugin("_cov")
        coverage = getattr(cov, "cov_controller", None) is not None
        unsafe = self.watch.collection(session.config)
        # What is imported before pytest-cov starts would go unmeasured.
        preload = self.imports.installed(session.config, self.request.shared) if unsafe and not coverage else []
        self.request.record(
            "listed",
            deselected=max(0, len(self.collected) - len(session.items)),
            coverage=coverage,
            unsafe=unsafe,
            preload=preload,
            largest=cordon_imports.largest_first(preload),
        )
        if not unsafe and not coverage:
            os._exit(0)  # there is nothing to clean up, and every test waits for this
        return True


class Runner(Collector):
    """Collects only the files of the requested tests, and runs those tests."""

    def __init__(self, request: Request) -> None:
        super().__init__(request)
        # The arguments stay as they were for the listing, since they decide the
        # rootdir, the conftests and so the ids. Collection is pruned instead.
        files = {Path(test.path) for test in request.tests}
        self.wanted = files.union(*(file.parents for file in files))

    def unwanted(self, path: Path) -> bool:
        return bool(self.wanted) and path not in self.wanted and path.name != "__init__.py"

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection(self, session: pytest.Session) -> None:
        def needed(arg: str) -> bool:
            path = Path(os.path.abspath(arg.partition("::")[0]))
            return not (path.exists() and self.unwanted(path))

        args = session.config.args
        session.config.args = [arg for arg in args if needed(arg)] or args

    @pytest.hookimpl(tryfirst=True)
    def pytest_ignore_collect(self, collection_path: Path) -> bool | None:
        return self.unwanted(collection_path) or None

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: pytest.Session) -> None:
        """Leaves pytest's own loop just the requested tests, in a forked child if serving."""
        named = {(str(item.path), item.nodeid): item for item in session.items}
        functions = by_function(self.collected)
        if self.request.mode == "serve":
            self.request = cordon_serve.serve(self.request, self.watch.collection(session.config))

        names: dict[str, str] = {}
        session.items = []
        for test in self.request.tests:
            siblings = functions.get(function_of(test.path, test.name), [])
            item = named.get((test.path, test.name))
            if item is None and test.ordinal < len(siblings) == test.siblings:
                item = siblings[test.ordinal]
            if item is None:
                self.explain_absence(test, session.config.rootpath)
            else:
                names[item.nodeid] = test.name
                session.items.append(item)

        # Other files' collection errors have entries of their own.
        session.testsfailed, session.testscollected = 0, len(session.items)
        if terminal := session.config.pluginmanager.getplugin("terminalreporter"):
            terminal.stats.clear()
        session.config.pluginmanager.register(Recorder(self.request, names))
        sys.stdout.flush()

    def explain_absence(self, test: Test, root: Path) -> None:
        message = "pytest listed this test, but did not collect it again in the test's own process"
        for report in self.uncollected:
            if root / report.fspath in (Path(test.path), *Path(test.path).parents):
                message += ": " + describe(report)[1]
        self.request.record("result", name=test.name, status="error", message=message)

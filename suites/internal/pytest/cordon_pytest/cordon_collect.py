"""The plugins that collect: one to list every test, one to find and run a few."""

from __future__ import annotations

import atexit
import os
import sys
import time
from collections.abc import Generator
from functools import partial
from pathlib import Path
from typing import Any

import cordon_files
import cordon_fork
import cordon_imports
import cordon_index
import cordon_serve
import pytest
from cordon_batch import Batch
from cordon_marks import Marks
from cordon_record import Recorder, Requested, describe
from cordon_request import Request, Test
from cordon_teardown import SharedTeardown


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

    @pytest.hookimpl(hookwrapper=True)
    def pytest_make_collect_report(self) -> Generator[None, Any, None]:
        outcome = yield
        if outcome.excinfo is None:
            cordon_index.number_namesakes(outcome.get_result().result)

    def index(self, session: pytest.Session) -> cordon_index.Index:
        return cordon_index.Index([*self.collected, *session.items])  # a plugin may have added some


class Lister(Collector):
    """Records every test, and whether a parent that has collected could fork."""

    def __init__(self, request: Request) -> None:
        super().__init__(request)
        self.imports = cordon_imports.Imports()
        self.began = time.time()
        self.made: list[str] = []
        self.creations = cordon_files.Creations(request, self.made.append)

    @pytest.hookimpl(tryfirst=True)
    def pytest_load_initial_conftests(self) -> None:
        self.imports.forget()

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: pytest.Session) -> bool:
        self.creations.watching = False
        made = [path for path in self.made if os.path.lexists(path)]
        root = session.config.rootpath
        for report in self.uncollected:
            status, message = describe(report)
            if status == "failed":
                status, message = "error", "collection failed: " + message
            self.request.record(
                "uncollected", name=report.nodeid or ".", path=str(root / report.fspath), status=status, message=message
            )
        addresses = self.index(session).addresses()
        marks = Marks(self.request)
        for item in cordon_index.distinct(session.items):
            line = item.location[1]
            self.request.record(
                "test", line=0 if line is None else line + 1, marked=marks.number(item), **vars(addresses[item])
            )
        cov: Any = session.config.pluginmanager.getplugin("_cov")
        coverage = getattr(cov, "cov_controller", None) is not None
        unsafe, entangled = self.watch.collection(session.config), cordon_fork.is_entangled(session.config)
        # What is imported before pytest-cov starts would go unmeasured.
        needs_preload = (unsafe or made) and not coverage
        preload = self.imports.save(self.request.shared) if needs_preload else []
        modules = cordon_files.project_modules(self.request, self.began)
        files = modules - {test.path for test in addresses.values()}
        if session.config.inipath:
            files.add(str(session.config.inipath))
        self.request.record(
            "listed",
            deselected=max(0, len(self.collected) - len(session.items)),
            coverage=coverage,
            unsafe=unsafe,
            preload=preload,
            entangled=entangled,
            reads_slot=cordon_files.mention(modules, "CORDON_SLOT"),
            items=len(session.items),
            made=made,
            files=sorted(files),
            skipped_files=self.skipped_files(session.config),
            libraries=sorted(cordon_files.loaded_libraries(self.began)),
        )
        if not entangled and not coverage and not made:
            # Every test waits for this, and the rest of Python's ending can take a second.
            atexit._run_exitfuncs()
            os._exit(0)
        return True

    def skipped_files(self, config: pytest.Config) -> list[str]:
        """Returns the files that were skipped whole, if a conftest has a say in how the session ends."""
        plugins = config.pluginmanager.get_plugins()
        if not any(cordon_fork.is_conftest_with(plugin, "sessionfinish") for plugin in plugins):
            return []
        return [str(config.rootpath / report.fspath) for report in self.uncollected if report.skipped]


class Runner(Collector):
    """Runs the requested tests. It collects only their files, unless it is a parent."""

    def __init__(self, request: Request) -> None:
        super().__init__(request)
        # The arguments stay as they were for the listing, since they decide the
        # rootdir, the conftests and so the ids. Collection is pruned instead.
        paths = [*(test.path for test in request.tests), *request.skipped_files]
        files = set() if request.collect_all or request.fed else set(map(Path, paths))
        self.wanted = files.union(*(file.parents for file in files))
        self.running = False
        self.all_items: list[pytest.Item] = []  # what session.items would hold under pytest
        # Two processes that make the same file at import would trip over each other.
        self.creations = None
        if request.mode == "serve" and not cordon_files.may_collect(request):
            self.creations = cordon_files.Creations(request, partial(cordon_files.await_turn_to_make, request))

    def collected_too_little(self) -> bool:
        """Reports whether pytest ended before any test, which the files that were left out may explain."""
        return bool(self.wanted) and not self.running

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
    def pytest_runtestloop(self, session: pytest.Session) -> bool | None:
        """Leaves pytest's own loop just the requested tests, in a forked child if serving."""
        index = self.index(session)
        if self.creations:
            self.creations.watching = False
        if self.request.mode == "serve":
            self.request = self.serve(session)

        if self.wanted and any(_needs_other_files(index.find(test)) for test in self.request.tests):
            return True
        self.running, self.all_items = True, session.items

        requested: dict[pytest.Item, Requested] = {}

        def find(test: Test) -> pytest.Item | None:
            item = index.find(test)
            if item is None or item in requested:
                self.explain_absence(test, session.config.rootpath)
                return None
            requested[item] = Requested(test.name, index.doubt(test, item))
            return item

        session.items = [item for item in map(find, self.request.tests) if item]

        # Other files' collection errors have entries of their own.
        session.testsfailed, session.testscollected = 0, len(session.items)
        if terminal := session.config.pluginmanager.getplugin("terminalreporter"):
            terminal.stats = {kind: reports for kind, reports in terminal.stats.items() if kind == "skipped"}
        session.config.pluginmanager.register(Recorder(self.request, requested))
        session.config.pluginmanager.register(SharedTeardown(self.request))
        if self.request.is_shared:
            session.config.pluginmanager.register(Batch(self.request, session.items, requested, find))
            session.testscollected = len(session.items)
        sys.stdout.flush()
        return None

    def serve(self, session: pytest.Session) -> Request:
        """Waits, as a parent, for the request that this process or a child of it is to act on."""
        unsafe = self.watch.collection(session.config)
        listing = cordon_files.await_listing(self.request)
        if listing.forks:
            return cordon_serve.serve(self.request, unsafe)
        if len(session.items) != listing.items:  # it may have met the listing at a port or a file
            return cordon_serve.serve(self.request, "it collected other tests than the listing")
        return cordon_serve.serve_once(self.request)

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> Generator[None, Any, None]:
        """Shows a test and its fixtures the whole session, as pytest-xdist does."""
        requested, item.session.items = item.session.items, self.all_items
        yield
        item.session.items = requested

    def explain_absence(self, test: Test, root: Path) -> None:
        message = "pytest listed this test, but did not collect it again in the test's own process"
        for report in self.uncollected:
            if root / report.fspath in (Path(test.path), *Path(test.path).parents):
                message += ": " + describe(report)[1]
        self.request.record("result", name=test.name, status="error", message=message)


def _needs_other_files(item: pytest.Item | None) -> bool:
    """Reports whether a test is missing, or seems to read session.items. A wrong yes costs only time."""
    if item is None:
        return True
    code = getattr(getattr(item, "function", None), "__code__", None)
    return code is not None and {"session", "items"} <= set(code.co_names)

"""Forks a child for each request, and knows when that would change a verdict."""

from __future__ import annotations

import gc
import json
import os
import random
import sys
import tempfile
import threading
import warnings
from typing import TYPE_CHECKING, Any

import cordon_cuda
from cordon_request import Request

if TYPE_CHECKING:
    import pytest

STDERR = os.dup(2)
STARTING_ENVIRONMENT = dict(os.environ)
STARTING_RANDOM = random.getstate()


def _fork() -> int:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # about threads, which Watch looks into
        return os.fork()


def _threads() -> int:
    return len(os.listdir("/proc/self/task"))


def _has_children() -> bool:
    try:
        os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOHANG | os.WNOWAIT)
    except ChildProcessError:
        return False
    return True


class Watch:
    """Finds state, made since the Watch was, that children would lose or share."""

    def __init__(self) -> None:
        self.threads = _threads()
        self.files = _temporary_files()  # the sanitizer has some

    def processes(self) -> str:
        if cordon_cuda.initialized():
            return "initialises CUDA"
        if threading.active_count() > 1:
            return "starts Python threads"
        if _has_children():
            return "starts a process"
        if _threads() > self.threads:
            # A pool that is ready for a fork, as OpenBLAS's is, stops itself for one.
            if (pid := _fork()) == 0:
                os._exit(0)
            os.waitpid(pid, 0)
            if _threads() > self.threads and not _only_allocator_threads(self.threads):
                return "starts native threads"
        return ""

    def collection(self, config: pytest.Config) -> str:
        """Says why forking after collection is unsafe, if it is."""
        unsafe = self.processes()
        # The first child to exit would clean them up, under all the others.
        if not unsafe and _temporary_files() - self.files:
            unsafe = "leaves temporary files"
        if not unsafe and any(map(_undoes_setup, config.pluginmanager.get_plugins())):
            unsafe = "runs a conftest's set-up hook, which its clean-up hook would undo"
        return "collecting " + unsafe if unsafe else ""


def _undoes_setup(plugin: object) -> bool:
    def has(*hooks: str) -> bool:
        return any(hasattr(plugin, "pytest_" + hook) for hook in hooks)

    conftest = str(getattr(plugin, "__file__", "")).endswith("conftest.py")
    return conftest and has("configure", "sessionstart") and has("unconfigure", "sessionfinish")


def _temporary_files() -> set[str]:
    found: set[str] = set()
    for folder, folders, files in os.walk(STARTING_ENVIRONMENT["TMPDIR"]):
        found.update(os.path.join(folder, name) for name in files)
        # mkdtemp's folders are private. Others are caches, such as PyTorch makes.
        paths = (os.path.join(folder, name) for name in folders)
        found.update(path for path in paths if os.lstat(path).st_mode & 0o077 == 0)
    return found


def _only_allocator_threads(others: int) -> bool:
    """Reports whether the extra threads are jemalloc's, which no child waits for."""
    names = []
    for task in os.listdir("/proc/self/task"):
        with open(f"/proc/self/task/{task}/comm", "rb") as comm:
            names.append(comm.read())
    return sum(not name.startswith(b"jemalloc") for name in names) <= others


class Imports:
    """Finds the installed packages that a parent may import ahead of pytest."""

    def __init__(self) -> None:
        self.pytests_own = set(sys.modules)
        # Once the user's code sets a variable, a later import may depend on it.
        self.before_putenv: list[str] | None = None
        self.putenv = os.putenv
        os.putenv = self.on_putenv

    def on_putenv(self, name: Any, value: Any) -> None:
        frame: Any = sys._getframe(1)
        while frame.f_globals.get("__name__") in ("os", "collections.abc", "_collections_abc"):
            frame = frame.f_back
        if self.before_putenv is None and not _installed(frame.f_code.co_filename):
            self.before_putenv = list(sys.modules)
        self.putenv(name, value)

    def installed(self, config: pytest.Config) -> list[str]:
        """Returns their names, the largest first."""
        # pytest must import plugins itself, to rewrite their asserts.
        plugins = {getattr(p, "__name__", "").partition(".")[0] for p in config.pluginmanager.get_plugins()}
        sizes: dict[str, int] = {}
        for name in list(sys.modules) if self.before_putenv is None else self.before_putenv:
            top = name.partition(".")[0]
            path = getattr(sys.modules.get(top), "__file__", None) or ""
            if name not in self.pytests_own and top not in plugins and _installed(path):
                sizes[top] = sizes.get(top, 0) + 1
        return sorted((name for name in sizes if not name.startswith("_")), key=lambda name: -sizes[name])


def _installed(path: str) -> bool:
    return "/site-packages/" in path or "/dist-packages/" in path


def serve(parent: Request, unsafe: str) -> Request:
    """Forks for each request until there are no more. Returns only in a child."""
    folder = parent.scratch
    with open(f"{folder}/requests", encoding="utf-8") as requests, open(f"{folder}/replies", "w") as replies:
        print(unsafe or "ready", file=replies, flush=True)
        state = random.getstate()
        gc.freeze()  # or each child's collector would copy every page
        for line in requests:
            sys.stdout.flush()
            if (pid := _fork()) == 0:
                if state != STARTING_RANDOM:
                    random.setstate(state)  # seeded at import, and fork has reseeded it
                return _become(json.loads(line))
            status = os.waitpid(pid, 0)[1]
            code = -os.WTERMSIG(status) if os.WIFSIGNALED(status) else os.WEXITSTATUS(status)
            print(code, file=replies, flush=True)
    os._exit(0)


def _become(command: dict[str, Any]) -> Request:
    """Makes this child what the command would have started."""
    os.setpgid(0, 0)  # a test that signals its group must not reach the parent
    for name, value in dict(pair.partition("=")[::2] for pair in command["Env"]).items():
        if STARTING_ENVIRONMENT.get(name) != value:
            os.environ[name] = value
    tempfile.tempdir = None
    return Request.load(command["Args"][-1])

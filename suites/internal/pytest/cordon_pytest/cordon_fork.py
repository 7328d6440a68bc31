"""Finds out whether forking would change a verdict."""

from __future__ import annotations

import os
import threading
from typing import TYPE_CHECKING

import cordon_cuda
from cordon_serve import STARTING_ENVIRONMENT, fork

if TYPE_CHECKING:
    import pytest


def _threads() -> int:
    return len(os.listdir("/proc/self/task"))


def _awaits_xdist(thread: threading.Thread) -> bool:
    """Reports whether this is where pytest-rerunfailures listens for xdist's workers, of which there are none."""
    return getattr(getattr(thread, "_target", None), "__module__", "") == "pytest_rerunfailures"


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
        idle = sum(map(_awaits_xdist, threading.enumerate()))
        harmless = self.threads + idle
        if threading.active_count() > 1 + idle:
            return "starts Python threads"
        if _has_children():
            return "starts a process"
        if _threads() > harmless:
            # A pool that is ready for a fork, as OpenBLAS's is, stops itself for one.
            if (pid := fork()) == 0:
                os._exit(0)
            os.waitpid(pid, 0)
            if _threads() > harmless and not _only_allocator_threads(harmless):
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


def is_entangled(config: pytest.Config) -> bool:
    """Reports whether collecting has set something up outside this process, which the end of another could undo."""
    return _has_children() or any(map(_undoes_setup, config.pluginmanager.get_plugins()))


def _undoes_setup(plugin: object) -> bool:
    sets_up = is_conftest_with(plugin, "configure", "sessionstart")
    return sets_up and is_conftest_with(plugin, "unconfigure", "sessionfinish")


def is_conftest_with(plugin: object, *hooks: str) -> bool:
    """Reports whether a plugin is a conftest that has any of these hooks."""
    conftest = str(getattr(plugin, "__file__", "")).endswith("conftest.py")
    return conftest and any(hasattr(plugin, "pytest_" + hook) for hook in hooks)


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

"""Imports, in a parent, as much as leaves it safe to fork.

No import can be undone. So each is tried in a forked child, which carries on in its parent's place
if all went well.
"""

from __future__ import annotations

import importlib
import os
import random
import signal
import sys
import warnings
from collections.abc import Sequence
from types import ModuleType

import cordon_cuda
import cordon_fork
import cordon_imports
from cordon_request import Request
from cordon_serve import fork

SAFE, UNSAFE = b"y", b"n"


def preload(request: Request) -> None:
    """Returns in a descendant of the calling process, which lives until that has ended."""
    ended, _alive = os.pipe()
    if _fork() != 0:
        os.close(_alive)
        os.read(ended, 1)
        os._exit(0)
    os.close(ended)
    listed = cordon_imports.Listed.load(request.shared)
    forbidden, watch = set(listed.own), cordon_fork.Watch()
    for name in listed.installed:
        if name.rpartition(".")[0] in forbidden:  # its package comes first in the list, and would be imported with it
            forbidden.add(name)
        if name in sys.modules or name in forbidden:
            continue
        hear, tell = os.pipe()
        if (child := _fork()) == 0:
            os.setpgid(0, 0)
            Trial(tell, forbidden).run(name, watch, listed)
        else:
            os.close(tell)
            if os.read(hear, 1) == SAFE:
                os._exit(0)
            os.killpg(child, signal.SIGKILL)  # with whatever the import started
            os.waitpid(child, 0)
            forbidden.add(name)
        os.close(hear)


def _fork() -> int:
    """Forks, and keeps any seed that an import has set."""
    state = random.getstate()
    child = fork()
    random.setstate(state)
    return child


class Trial:
    """One import, which ends its process as soon as it is seen to be unsafe."""

    def __init__(self, tell: int, forbidden: set[str]) -> None:
        self.tell = tell
        self.forbidden = forbidden

    def run(self, name: str, watch: cordon_fork.Watch, listed: cordon_imports.Listed) -> None:
        sys.meta_path.insert(0, self)
        try:
            with warnings.catch_warnings():  # pytest, too, drops the filters that an import adds
                importlib.import_module(name)
        except BaseException:  # which pytest's skip is
            self.give_up()
        sys.meta_path.remove(self)
        if listed.differs_from_loaded() or watch.processes():
            self.give_up()
        os.write(self.tell, SAFE)
        os.close(self.tell)

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> None:
        if name in self.forbidden or cordon_cuda.initialized():
            self.give_up()

    def give_up(self) -> None:
        os.write(self.tell, UNSAFE)
        os._exit(1)

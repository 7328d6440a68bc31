"""Python's side of suites.Forker: a trunk forks parents, and a parent forks tests."""

from __future__ import annotations

import contextlib
import ctypes
import fcntl
import gc
import json
import os
import random
import stat
import sys
import tempfile
import warnings
from collections.abc import Iterator
from typing import Any

from cordon_request import Request

STDERR = os.dup(2)  # a copy, in case a test redirects its own
STARTING_ENVIRONMENT = dict(os.environ)
PR_SET_CHILD_SUBREAPER = 36


def fork() -> int:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # about threads, which Watch looks into
        return os.fork()


def _descriptors() -> Iterator[tuple[int, os.stat_result]]:
    for name in os.listdir("/proc/self/fd"):
        with contextlib.suppress(OSError):  # the listing's own is gone
            yield int(name), os.fstat(int(name))


def branch(trunk: Request) -> Request:
    """Forks for each request until there are no more. Returns only in a new parent."""
    gc.freeze()  # or each child's collector would copy every page
    inheritance = Inheritance()
    with open(f"{trunk.scratch}/requests", encoding="utf-8") as requests:
        for line in requests:
            if fork() == 0:
                inheritance.restore()
                return _become_parent(json.loads(line))
    os._exit(0)


def _become_parent(command: dict[str, Any]) -> Request:
    """Gives this child orphans and output of its own."""
    request = _become(command)
    with open(f"{request.scratch}/replies", "w") as replies:
        print(os.getpid(), file=replies)
    ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, *map(ctypes.c_ulong, (1, 0, 0, 0)))
    shared, own = os.fstat(STDERR), os.open(f"{request.scratch}/output", os.O_WRONLY)
    for fd, file in _descriptors():  # plugins keep copies too
        if os.path.samestat(file, shared):
            os.dup2(own, fd, os.get_inheritable(fd))
    os.close(own)
    return request


def serve(parent: Request, unsafe: str) -> Request:
    """Forks for each request until there are no more. Returns only in a child."""
    folder = parent.scratch
    with open(f"{folder}/requests", encoding="utf-8") as requests, open(f"{folder}/replies", "w") as replies:
        print(unsafe or "ready", file=replies, flush=True)
        gc.freeze()
        inheritance = Inheritance()
        for line in requests:
            sys.stdout.flush()
            if (pid := fork()) == 0:
                inheritance.restore()
                return _become(json.loads(line))
            print(_await(pid), file=replies, flush=True)
    os._exit(0)


def _await(child: int) -> int:
    """Returns the child's exit code or its signal negated, collecting orphans meanwhile."""
    pid, status = os.wait()
    while pid != child:
        pid, status = os.wait()
    return -os.WTERMSIG(status) if os.WIFSIGNALED(status) else os.WEXITSTATUS(status)


def _become(command: dict[str, Any]) -> Request:
    """Makes this child what the command would have started."""
    os.setpgid(0, 0)  # a test that signals its group must not reach the parent
    for name, value in dict(pair.partition("=")[::2] for pair in command["Env"]).items():
        if STARTING_ENVIRONMENT.get(name) != value:
            os.environ[name] = STARTING_ENVIRONMENT[name] = value
    tempfile.tempdir = None
    return Request.load(command["Args"][-1])


class Inheritance:
    """What a new process would have after the same imports, and a fork gets wrong."""

    unseeded = random.getstate()  # as this process began

    def __init__(self) -> None:
        self.random = random.getstate()
        self.offsets = {
            fd: os.lseek(fd, 0, os.SEEK_CUR)
            for fd, file in _descriptors()
            if stat.S_ISREG(file.st_mode) and fcntl.fcntl(fd, fcntl.F_GETFL) & os.O_ACCMODE == os.O_RDONLY
        }

    def restore(self) -> None:
        if self.random == self.unseeded:
            Inheritance.unseeded = random.getstate()
        else:
            random.setstate(self.random)  # seeded at import, and fork has reseeded it
        # NumPy's generator is the other way round. It forgets its own entropy when seeded.
        with contextlib.suppress(KeyError, AttributeError):
            numpy = sys.modules["numpy.random"]
            if numpy.mtrand._rand._bit_generator._seed_seq is not None:
                numpy.set_state(numpy.RandomState().get_state())
        # Children share these with the last one.
        os.set_blocking(STDERR, True)
        for fd, offset in self.offsets.items():
            os.lseek(fd, offset, os.SEEK_SET)

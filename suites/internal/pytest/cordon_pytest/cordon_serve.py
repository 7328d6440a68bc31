"""The parent's side of suites.Forker: forks a child for each request."""

from __future__ import annotations

import contextlib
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
STARTING_RANDOM = random.getstate()


def fork() -> int:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # about threads, which Watch looks into
        return os.fork()


def _descriptors() -> Iterator[tuple[int, os.stat_result]]:
    for name in os.listdir("/proc/self/fd"):
        with contextlib.suppress(OSError):  # the listing's own is gone
            yield int(name), os.fstat(int(name))


def serve_once(parent: Request) -> Request:
    """Waits for one request, which this process is to act on itself."""
    folder = parent.scratch
    with open(f"{folder}/requests", encoding="utf-8") as requests, open(f"{folder}/replies", "w") as replies:
        print("once", file=replies, flush=True)
        if line := requests.readline():
            return _become(json.loads(line))
    os._exit(0)


def serve(parent: Request, unsafe: str = "") -> Request:
    """Forks for each request until there are no more. Returns only in a child."""
    folder = parent.scratch
    with open(f"{folder}/requests", encoding="utf-8") as requests, open(f"{folder}/replies", "w") as replies:
        print(unsafe or "ready", file=replies, flush=True)
        gc.freeze()  # or each child's collector would copy every page
        inheritance = Inheritance()
        for line in requests:
            sys.stdout.flush()
            if (pid := fork()) == 0:
                inheritance.restore()
                return _become(json.loads(line))
            status = os.waitpid(pid, 0)[1]
            code = -os.WTERMSIG(status) if os.WIFSIGNALED(status) else os.WEXITSTATUS(status)
            print(code, file=replies, flush=True)
    os._exit(0)


def _become(command: dict[str, Any]) -> Request:
    """Makes this process what the command would have started."""
    os.setpgid(0, 0)  # a test that signals its group must not reach the parent
    for name, value in dict(pair.partition("=")[::2] for pair in command["Env"]).items():
        if STARTING_ENVIRONMENT.get(name) != value:
            os.environ[name] = value
    tempfile.tempdir = None
    tempfile.gettempdir()  # or its trial file would be made and deleted inside the test
    return Request.load(command["Args"][-1])


class Inheritance:
    """What a new process would have after the same imports, and a fork gets wrong."""

    def __init__(self) -> None:
        self.random = random.getstate()
        self.offsets = {
            fd: os.lseek(fd, 0, os.SEEK_CUR)
            for fd, file in _descriptors()
            if stat.S_ISREG(file.st_mode) and fcntl.fcntl(fd, fcntl.F_GETFL) & os.O_ACCMODE == os.O_RDONLY
        }

    def restore(self) -> None:
        if self.random != STARTING_RANDOM:
            random.setstate(self.random)  # seeded at import, and fork has reseeded it
        # NumPy's generator is the other way round. It forgets its own entropy when seeded.
        with contextlib.suppress(KeyError, AttributeError):
            numpy = sys.modules["numpy.random"]
            if numpy.mtrand._rand._bit_generator._seed_seq is not None:
                numpy.seed()
        # Children share these with the last one.
        os.set_blocking(STDERR, True)
        for fd, offset in self.offsets.items():
            os.lseek(fd, offset, os.SEEK_SET)

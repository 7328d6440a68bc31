"""The parent's side of suites.Forker: forks a child for each request."""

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
STARTING_RANDOM = random.getstate()
PR_SET_CHILD_SUBREAPER = 36


def fork() -> int:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # about threads, which Watch looks into
        return os.fork()


def descriptors() -> Iterator[tuple[int, os.stat_result]]:
    for name in os.listdir("/proc/self/fd"):
        with contextlib.suppress(OSError):  # the listing's own is gone
            yield int(name), os.fstat(int(name))


def mode(fd: int) -> int:
    return fcntl.fcntl(fd, fcntl.F_GETFL) & os.O_ACCMODE


def serve(parent: Request, unsafe: str) -> Request:
    """Forks for each request until there are no more. Returns only in a test's child."""
    state = random.getstate()
    being_read = (fd for fd, file in descriptors() if stat.S_ISREG(file.st_mode) and mode(fd) == os.O_RDONLY)
    offsets = {fd: os.lseek(fd, 0, os.SEEK_CUR) for fd in being_read}
    gc.freeze()  # or each child's collector would copy every page
    while True:
        command, request = _fork_for_requests(parent.scratch, unsafe)
        if request.mode == "run":
            break
        parent = _become_branch(request)
    if state != STARTING_RANDOM:
        random.setstate(state)  # seeded at import, and fork has reseeded it
    for fd, offset in offsets.items():
        with contextlib.suppress(OSError):  # the parent may have closed it since
            os.lseek(fd, offset, os.SEEK_SET)  # where it was before other children read it
    _become_test(command)
    return request


def _fork_for_requests(folder: str, unsafe: str) -> tuple[dict[str, Any], Request]:
    with open(f"{folder}/requests", encoding="utf-8") as requests, open(f"{folder}/replies", "w") as replies:
        print(unsafe or "ready", file=replies, flush=True)
        for line in requests:
            command = json.loads(line)
            request = Request.load(command["Args"][-1])
            sys.stdout.flush()
            if (pid := fork()) == 0:
                return command, request
            print(_await(pid) if request.mode == "run" else pid, file=replies, flush=True)
    os._exit(0)


def _await(child: int) -> int:
    """Returns the child's exit code or its signal negated, collecting orphans meanwhile."""
    pid, status = os.wait()
    while pid != child:
        pid, status = os.wait()
    return -os.WTERMSIG(status) if os.WIFSIGNALED(status) else os.WEXITSTATUS(status)


def _become_branch(request: Request) -> Request:
    """Makes this child a parent with orphans and output of its own."""
    ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, *map(ctypes.c_ulong, (1, 0, 0, 0)))
    shared, own = os.fstat(STDERR), os.open(f"{request.scratch}/output", os.O_WRONLY)
    for fd, file in descriptors():  # plugins keep copies too
        if os.path.samestat(file, shared):
            os.dup2(own, fd, os.get_inheritable(fd))
    os.close(own)
    return request


def _become_test(command: dict[str, Any]) -> None:
    """Makes this child what the command would have started."""
    os.setpgid(0, 0)  # a test that signals its group must not reach the parent
    os.set_blocking(STDERR, True)  # the last child may have changed the pipe's mode
    for name, value in dict(pair.partition("=")[::2] for pair in command["Env"]).items():
        if STARTING_ENVIRONMENT.get(name) != value:
            os.environ[name] = value
    tempfile.tempdir = None

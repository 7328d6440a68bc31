"""Watches which files collecting makes, and which of the project's it reads."""

from __future__ import annotations

import json
import os
import re
import sys
import time
from collections.abc import Callable
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

import cordon_imports
from cordon_request import Request
from cordon_serve import STARTING_ENVIRONMENT

# A file in the suite's shared folder, which cordon makes once the listing has shown that a parent may collect.
MAY_COLLECT = "may-collect"
# Where libraries are kept that were compiled at run time.
CACHE = re.compile(r"/(\.cache|\.triton|torchinductor_[^/]*)/")


class Creations:
    """Calls back just before each new file or folder is made, outside those that are this process's own."""

    def __init__(self, request: Request, callback: Callable[[str], object]) -> None:
        self.own = (os.path.join(STARTING_ENVIRONMENT["TMPDIR"], ""), os.path.join(request.shared, ""))
        self.callback = callback
        self.watching = True  # an audit hook can't be removed
        sys.addaudithook(self.audit)

    def audit(self, event: str, args: tuple[Any, ...]) -> None:
        if not self.watching or not (event == "os.mkdir" or event == "open" and args[2] & os.O_CREAT):
            return
        if isinstance(args[0], int):
            return  # a file that is open already
        path = os.path.abspath(os.fsdecode(args[0]))
        if not path.startswith(self.own) and "__pycache__" not in path and not os.path.lexists(path):
            self.callback(path)


def may_collect(request: Request) -> bool:
    return os.path.exists(os.path.join(request.shared, MAY_COLLECT))


class Listing(NamedTuple):
    """What that file tells a parent."""

    forks: bool  # it is safe to fork after collecting
    items: int  # how many tests that makes


def await_listing(request: Request) -> Listing:
    """Holds up a parent that collects beside the listing. If it may not go on, cordon ends it."""
    while not may_collect(request):
        time.sleep(0.01)
    with open(os.path.join(request.shared, MAY_COLLECT), encoding="utf-8") as file:
        return Listing(**json.load(file))


def await_turn_to_make(request: Request, path: str) -> None:
    """Lets the listing go first. A folder is whole at once, but a file only when the listing has ended."""
    while not may_collect(request) and not os.path.isdir(path):
        time.sleep(0.01)


def mention(files: set[str], text: str) -> bool:
    """Reports whether any of the files holds the text."""
    return any(text.encode() in Path(file).read_bytes() for file in files)


def project_modules(request: Request, older_than: float) -> set[str]:
    """Returns the files of the modules that are neither installed, nor cordon's, nor written by importing."""
    others = (cordon_imports.STANDARD_LIBRARY + "/", request.shared + "/")
    # A module that loads lazily would load at any ordinary look.
    modules = [module for module in list(sys.modules.values()) if issubclass(type(module), ModuleType)]
    files = {object.__getattribute__(module, "__dict__").get("__file__") for module in modules}
    return {
        os.path.abspath(file)
        for file in files
        if isinstance(file, str)
        and not cordon_imports.is_installed(file)
        and not file.startswith(others)
        and os.path.isfile(file)
        and os.path.getmtime(file) < older_than
    }


def loaded_libraries(older_than: float) -> set[str]:
    """Returns the shared libraries in this process, installed or not, but for those that importing compiled."""
    with open("/proc/self/maps", encoding="utf-8", errors="replace") as maps:
        files = {line.rstrip("\n").split(maxsplit=5)[-1] for line in maps if ".so" in line and not CACHE.search(line)}
    return {file for file in files if os.path.isfile(file) and os.path.getmtime(file) < older_than}

"""Follows what the user's code does while it is collected. Only the listing pays for this."""

from __future__ import annotations

import functools
import os
import random
import socket
import sys
from collections.abc import Callable
from types import FrameType
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pytest

# Where the standard library and this plugin are.
NOT_THE_USERS = (os.path.dirname(os.__file__), os.path.dirname(__file__), "<")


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


class Uniques:
    """Finds values that are meant for one process alone, as a port or a file's name may be.

    Children of one parent would all have the same, and collide.
    """

    def __init__(self) -> None:
        self.made = ""
        self.note(os, "getpid", "takes its process id")
        self.note(os, "urandom", "draws random bytes")
        self.note(random, "_urandom", "draws random bytes")
        self.note(socket.socket, "bind", "picks a port")
        for name in ("random", "randint", "randrange", "getrandbits", "choice", "choices", "sample"):
            self.note(random, name, "draws random numbers with no seed", unless=lambda: self.seeded)
        self.seeded = False
        self.seed = random.seed
        random.seed = self.on_seed

    def on_seed(self, a: Any = None, version: int = 2) -> None:
        self.seeded = a is not None
        self.seed(a, version)

    def note(self, owner: object, name: str, what: str, unless: Callable[[], bool] = bool) -> None:
        function = getattr(owner, name)

        @functools.wraps(function)
        def noted(*args: Any, **keywords: Any) -> Any:
            if not self.made and not unless() and (caller := _users_caller(sys._getframe(1))):
                self.made = f"{what}, at {caller}"
            return function(*args, **keywords)

        setattr(owner, name, noted)


def _users_caller(frame: FrameType | None) -> str:
    """Returns the user's line that led to a call, unless that was for a library's own import or log."""
    while frame and not frame.f_globals.get("__name__", "").startswith(("importlib", "logging")):
        if frame.f_code.co_name == "_get_default_tempdir":
            break  # it only tries a name
        path = frame.f_code.co_filename
        if not _installed(path) and not path.startswith(NOT_THE_USERS):
            return f"{os.path.basename(path)}:{frame.f_lineno}"
        frame = frame.f_back
    return ""

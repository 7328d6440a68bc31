"""Finds the installed packages that may be imported ahead of the user's code."""

from __future__ import annotations

import contextlib
import importlib
import os
import sys
import time
from collections.abc import Sequence
from importlib.machinery import PathFinder
from types import ModuleType
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pytest

# A file in the suite's shared folder: each package that the listing begins to
# import, with its path after a space, and then an empty line.
NEWS = "imports"


class Imports:
    """Watches the listing's imports, and tells a trunk of the first as they begin."""

    def __init__(self, shared: str) -> None:
        self.news: str | None = os.path.join(shared, NEWS)
        # After pytest's own finder, which takes the modules whose asserts it rewrites.
        sys.meta_path.insert(sys.meta_path.index(PathFinder), self)
        self.pytests_own = set(sys.modules)
        # Once the user's code sets a variable, a later import may depend on it.
        self.before_putenv: list[str] | None = None
        self.putenv = os.putenv
        os.putenv = self.on_putenv

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> None:
        importing = sys._getframe(2).f_code.co_name == "_find_and_load_unlocked"  # and not only looking
        if self.news and importing and path is None and _installed(origin := _origin(name)):
            self.tell(f"{name} {origin}")

    def tell(self, line: str) -> None:
        if self.news:
            with open(self.news, "a", encoding="utf-8") as news:
                news.write(line + "\n")

    def end_news(self) -> None:
        self.tell("")
        self.news = None

    def on_putenv(self, name: Any, value: Any) -> None:
        frame: Any = sys._getframe(1)
        while frame.f_globals.get("__name__") in ("os", "collections.abc", "_collections_abc"):
            frame = frame.f_back
        if self.before_putenv is None and not _installed(frame.f_code.co_filename):
            self.before_putenv = list(sys.modules)
            self.end_news()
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


def _origin(name: str) -> str:
    spec = PathFinder.find_spec(name)
    return spec.origin or "" if spec else ""


def follow(shared: str) -> None:
    """Imports what the listing does, beside it, until its news ends."""
    with open(os.path.join(shared, NEWS), "a+", encoding="utf-8") as news:
        news.seek(0)
        while (line := news.readline()) != "\n":
            name, _, origin = line.rstrip("\n").partition(" ")
            if not line:
                time.sleep(0.01)
            elif _origin(name) == origin:  # or the user's code has changed sys.path
                with contextlib.suppress(Exception):  # a parent will meet it again, and report it
                    importlib.import_module(name)

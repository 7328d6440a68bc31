"""Finds the installed packages that a parent may import ahead of the user's code."""

from __future__ import annotations

import json
import os
import sys
from collections import Counter
from collections.abc import Callable, Sequence
from importlib.machinery import PathFinder
from types import FrameType, ModuleType
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pytest

STANDARD_LIBRARY = os.path.dirname(os.__file__)
# A file in the suite's shared folder: where each of the listing's modules came from.
ORIGINS = "origins.json"


class Imports:
    """Watches the listing for as long as the user's code has had no say in an import."""

    def __init__(self) -> None:
        self.begun: list[str] = []  # in order, since one package may prepare for the next
        self.open = True
        os.putenv, os.unsetenv = self.watched(os.putenv), self.watched(os.unsetenv)
        sys.meta_path.insert(sys.meta_path.index(PathFinder), self)

    def forget(self) -> None:
        """Leaves out what pytest has imported so far."""
        self.begun.clear()

    def watched(self, change: Callable[..., None]) -> Any:
        def watch(name: Any, *value: Any) -> None:
            # A later import may depend on the variable.
            if not os.fsdecode(name).startswith("PYTEST_") and not _for_a_library(sys._getframe(1)):
                self.open = False
            change(name, *value)

        return watch

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> None:
        importing = sys._getframe(2).f_code.co_name == "_find_and_load_unlocked"  # and not only looking
        if not self.open or not importing or path is not None or (spec := PathFinder.find_spec(name)) is None:
            return
        if is_installed(spec.origin or ""):
            self.begun.append(name)
        elif spec.origin and not spec.origin.startswith(STANDARD_LIBRARY) and _for_a_library(sys._getframe(1)):
            self.begun.clear()  # one of them uses the user's module, which a parent might not find
            self.open = False

    def installed(self, config: pytest.Config, shared: str) -> list[str]:
        """Returns their names in order, and leaves the origins for a parent to check."""
        with open(os.path.join(shared, ORIGINS), "w", encoding="utf-8") as file:
            json.dump(origins(), file)
        if not all(isinstance(module, ModuleType) for name, module in list(sys.modules.items()) if "." not in name):
            return []  # a stub, which any of them may have met
        # pytest must import plugins itself, to rewrite their asserts.
        plugins = {getattr(p, "__name__", "").partition(".")[0] for p in config.pluginmanager.get_plugins()}
        return [name for name in dict.fromkeys(self.begun) if name in sys.modules and name not in plugins]


def largest_first(packages: list[str]) -> list[str]:
    sizes = Counter(name.partition(".")[0] for name in list(sys.modules))
    return sorted(packages, key=lambda name: -sizes[name])


def origins() -> dict[str, str]:
    """Returns the file of each top-level module that has one."""
    files = {name: getattr(module, "__file__", None) for name, module in list(sys.modules.items()) if "." not in name}
    return {name: file for name, file in files.items() if isinstance(file, str)}


def listed_origins(shared: str) -> dict[str, str]:
    with open(os.path.join(shared, ORIGINS), encoding="utf-8") as file:
        return dict(json.load(file))


def stranger(listed: dict[str, str]) -> str:
    """Names an installed module that this process has, and that the listing did not."""
    return next((name for name, path in origins().items() if is_installed(path) and listed.get(name) != path), "")


def is_installed(path: str) -> bool:
    return "/site-packages/" in path or "/dist-packages/" in path


def _for_a_library(frame: FrameType | None) -> bool:
    """Reports whether the innermost module that is being imported is a library's, and no test, conftest or plugin."""
    while frame and frame.f_code.co_name != "<module>":
        frame = frame.f_back
    return frame is not None and is_installed(frame.f_code.co_filename) and "@pytest_ar" not in frame.f_globals

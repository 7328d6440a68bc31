"""Finds the installed packages that a parent may import ahead of the user's code."""

from __future__ import annotations

import json
import os
import sys
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from importlib.machinery import PathFinder
from types import FrameType, ModuleType
from typing import Any

STANDARD_LIBRARY = os.path.dirname(os.__file__)
# A file in the suite's shared folder: a Listed.
LISTED = "modules.json"


class Imports:
    """Watches the listing for as long as the user's code has had no say in an import."""

    def __init__(self) -> None:
        self.begun: list[str] = []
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
        if self.open and sys._getframe(2).f_code.co_name == "_find_and_load_unlocked":  # and not only looking
            self.begun.append(name)

    def save(self, shared: str) -> list[str]:
        """Leaves what it has seen for parents. Returns the packages that they may import, the largest first."""
        modules = dict(sys.modules)
        own = {name for name, module in modules.items() if _is_own(name, module)}
        installed = [n for n in dict.fromkeys(self.begun) if n not in own and is_installed(_file(modules.get(n)))]
        with open(os.path.join(shared, LISTED), "w", encoding="utf-8") as file:
            json.dump(vars(Listed(installed, sorted(own), _origins())), file)
        return [package for package, _ in Counter(name.partition(".")[0] for name in installed).most_common()]


@dataclass(frozen=True)
class Listed:
    """The modules of the listing."""

    installed: list[str]  # those that a parent may try, in order, since one may prepare for the next
    own: list[str]  # those that only a test's own process may import
    origins: dict[str, str]  # the file of each top-level module

    @staticmethod
    def load(shared: str) -> Listed:
        with open(os.path.join(shared, LISTED), encoding="utf-8") as file:
            return Listed(**json.load(file))

    def differs_from_loaded(self) -> bool:
        """Reports whether this process has an installed module that the listing did not."""
        return any(is_installed(path) and self.origins.get(name) != path for name, path in _origins().items())


def _globals(module: object) -> dict[str, Any]:
    # A module that loads lazily would load at any ordinary look.
    return object.__getattribute__(module, "__dict__") if issubclass(type(module), ModuleType) else {}


def _file(module: object) -> str:
    file = _globals(module).get("__file__")
    return file if isinstance(file, str) else ""


def _is_own(name: str, module: object) -> bool:
    """Reports whether a module is the project's, a stub, or one whose asserts pytest has rewritten."""
    if file := _file(module):
        return "@pytest_ar" in _globals(module) or not (is_installed(file) or file.startswith(STANDARD_LIBRARY))
    return "." not in name and _globals(module).get("__spec__") is None


def _origins() -> dict[str, str]:
    return {name: _file(module) for name, module in list(sys.modules.items()) if "." not in name}


def is_installed(path: str) -> bool:
    return "/site-packages/" in path or "/dist-packages/" in path


def _for_a_library(frame: FrameType | None) -> bool:
    """Reports whether the innermost module that is being imported is a library's, and no test, conftest or plugin."""
    while frame and frame.f_code.co_name != "<module>":
        frame = frame.f_back
    return frame is not None and is_installed(frame.f_code.co_filename) and "@pytest_ar" not in frame.f_globals

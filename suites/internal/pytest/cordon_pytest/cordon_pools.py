"""Switches off CuPy's memory pool, which no environment variable does."""

from __future__ import annotations

import importlib.util
import os
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any


class _AfterCupy:
    """An import hook, so that a tree that never imports CuPy doesn't pay for it."""

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        if name != "cupy":
            return None
        sys.meta_path.remove(self)
        try:
            spec = importlib.util.find_spec(name)
        finally:
            sys.meta_path.insert(0, self)  # this may be only a look, with the import to come
        if spec is None or spec.loader is None:
            return spec
        loader: Any = spec.loader
        execute = loader.exec_module

        def execute_without_pool(module: Any) -> None:
            execute(module)
            if module.__name__ == "cupy":
                module.cuda.set_allocator(None)
                os.environ["CORDON_CUPY_UNCACHED"] = "1"  # so that a checker can free as lazily as the pool did

        loader.exec_module = execute_without_pool
        return spec


def switch_off() -> None:
    sys.meta_path.insert(0, _AfterCupy())

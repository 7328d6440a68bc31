"""Switches off CuPy's memory pool, which no environment variable does, and notices questions about pools."""

from __future__ import annotations

import functools
import importlib.util
import os
import sys
from collections.abc import Callable, Sequence
from importlib.machinery import ModuleSpec
from types import FrameType, ModuleType
from typing import Any

# Each is called with the name of a function whose answer is not what it would be with the pool on.
listeners: list[Callable[[str], None]] = []


def _noticed(function: Callable[..., Any], name: str) -> Callable[..., Any]:
    @functools.wraps(function)
    def notice(*args: Any, **kwargs: Any) -> Any:
        for listener in listeners:
            listener(_as_called(name, sys._getframe(1)))
        return function(*args, **kwargs)

    return notice


def _as_called(name: str, frame: FrameType | None) -> str:
    """Returns the name of PyTorch's public function that led here, if one did."""
    while frame and (module := frame.f_globals.get("__name__", "")).startswith(("torch.cuda", "torch.accelerator")):
        name, frame = f"{module.removesuffix('.memory')}.{frame.f_code.co_name}", frame.f_back
    return name


def _notice(owner: object, prefix: str, *names: str) -> None:
    """A release may lack some of the names."""
    for name in names:
        if hasattr(owner, name):
            setattr(owner, name, _noticed(getattr(owner, name), f"{prefix}.{name}"))


def _torch(torch: Any) -> None:
    statistics = ("_cuda_memoryStats", "_cuda_memorySnapshot", "_accelerator_getDeviceStats")
    _notice(getattr(torch, "_C", None), "torch._C", *statistics, "_cuda_setMemoryFraction")


def _jax(jax: Any) -> None:
    _notice(getattr(jax, "Device", None), "jax.Device", "memory_stats")


def _cupy(cupy: Any) -> None:
    cuda = cupy.cuda
    # The methods of CuPy's own class can't be replaced.
    watched = type("MemoryPool", (cuda.MemoryPool,), {})
    questions = ("used_bytes", "free_bytes", "total_bytes", "n_free_blocks", "set_limit")
    _notice(watched, "cupy.cuda.MemoryPool", *questions)
    _notice(cuda.MemoryHook, "cupy.cuda.MemoryHook", "__enter__")
    pool = cupy._default_memory_pool = watched()

    def in_stream_order(size: int) -> Any:
        stream = cuda.get_current_stream()
        # In a capture that would become part of the graph, which could then be launched only once.
        return pool.malloc(size) if stream.ptr and stream.is_capturing() else cuda.malloc_async(size)

    # This pool leaves the pooling to the driver, but rounds each size up, which hides a small overrun.
    exact = type("MemoryAsyncPool", (cuda.MemoryAsyncPool,), {"malloc": lambda _, size: cuda.malloc_async(size)})
    _notice(exact, "cupy.cuda.MemoryAsyncPool", *questions)
    cuda.MemoryAsyncPool = exact

    cuda.set_allocator(in_stream_order if os.environ.get("CORDON_POOLS_STREAM_ORDERED") else None)


_AFTER_IMPORT = {"torch": _torch, "jax": _jax, "cupy": _cupy}


class _AfterImport:
    """An import hook, so that a tree doesn't pay for a library that it never imports."""

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        if name not in _AFTER_IMPORT:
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

        def execute_and_change(module: Any) -> None:
            execute(module)
            if module.__name__ == name:
                _AFTER_IMPORT[name](module)

        loader.exec_module = execute_and_change
        return spec


def switch_off() -> None:
    sys.meta_path.insert(0, _AfterImport())

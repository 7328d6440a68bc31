"""Asks the CUDA driver about this process, without ever loading or starting it."""

from __future__ import annotations

import ctypes
import os

NOT_INITIALIZED = 3
# Tests may replace what they like, and leave it replaced.
_load = ctypes.CDLL


def _driver() -> ctypes.CDLL | None:
    try:
        return _load("libcuda.so.1", mode=os.RTLD_NOLOAD)
    except OSError:
        return None


def begin_test(line: str) -> None:
    """Tells cordon's library, if it is preloaded, that the launches from here on are another test's."""
    if begins := getattr(_load(None), "cordon_test_begins", None):
        begins(line.encode(errors="replace"))


def initialized() -> bool:
    """Reports whether cuInit was called, after which a forked child has no GPU."""
    cuda = _driver()
    return cuda is not None and cuda.cuDeviceGetCount(ctypes.byref(ctypes.c_int())) != NOT_INITIALIZED


def synchronize(fatal_errors: list[int]) -> int:
    """Waits for every primary context that exists. Returns the first fatal error, or 0."""
    cuda, count = _driver(), ctypes.c_int()
    if cuda is None or cuda.cuDeviceGetCount(ctypes.byref(count)) != 0:
        return 0
    for device in range(count.value):
        active, context = ctypes.c_int(), ctypes.c_void_p()
        cuda.cuDevicePrimaryCtxGetState(device, ctypes.byref(ctypes.c_uint()), ctypes.byref(active))
        if not active.value:
            continue
        error: int = cuda.cuDevicePrimaryCtxRetain(ctypes.byref(context), device)
        if error == 0:
            cuda.cuCtxPushCurrent_v2(context)
            error = cuda.cuCtxSynchronize()
            cuda.cuCtxPopCurrent_v2(ctypes.byref(context))
            cuda.cuDevicePrimaryCtxRelease_v2(device)
        if error in fatal_errors:
            return error
    return 0

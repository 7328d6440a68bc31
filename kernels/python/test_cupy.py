"""Planted bugs in CuPy code, among correct tests. KERNELS_FIXED=1 switches them off."""

import os
from pathlib import Path

import cupy
import numpy as np

FIXED = os.environ.get("KERNELS_FIXED") == "1"
SOURCE = Path(__file__).with_name("cupy_kernels.cu")


def launch(name, threads, *args):
    # CuPy compiles a temporary copy: #line makes reports name the real file.
    code = f'#line 1 "{SOURCE}"\n{SOURCE.read_text()}'
    cupy.RawKernel(code, name, options=("-lineinfo",))((1,), (threads,), args)


def filled(n):
    out = cupy.zeros(n, dtype=np.int32)
    launch("fill", 256, out, np.int32(n), np.int32(7), np.int32(FIXED))
    return out.get().tolist()


def test_fill_whole_block():
    assert filled(256) == [7] * 256


def test_fill_partial_block():
    """The pool rounds 1,000 bytes up to 1,024, which hides the overrun."""
    assert filled(250) == [7] * 250


def test_round_trip():
    assert cupy.asarray(np.arange(5)).get().tolist() == [0, 1, 2, 3, 4]


def test_warm_in_background():
    """Only the launch can raise: nothing here waits for the kernel."""
    lines = cupy.zeros(2, dtype=np.int32)
    launch("warm", 2, lines, np.int64(1 if FIXED else 1 << 34))


def test_svd():
    """Fails initcheck inside cuSOLVER. KERNELS_SVD_COUNTER=1 adds a bug of our own."""
    matrix = np.random.default_rng(0).random((65, 65))
    _, values, _ = cupy.linalg.svd(cupy.asarray(matrix))
    if os.environ.get("KERNELS_SVD_COUNTER") == "1":
        counter = (cupy.zeros if FIXED else cupy.empty)(1, dtype=np.int32)
        launch("count_calls", 1, counter)
    np.testing.assert_allclose(values.get(), np.linalg.svd(matrix, compute_uv=False))

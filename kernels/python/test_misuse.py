"""Planted bugs whose faults happen inside a library's kernel. KERNELS_FIXED=1 switches them off."""

import os

import cupy
import numpy as np
import torch
from cupy.cuda import cublas

FIXED = os.environ.get("KERNELS_FIXED") == "1"


def test_embedding_of_unknown_word():
    table = torch.ones(10, 4, device="cuda")
    words = torch.tensor([1, 9 if FIXED else 10], device="cuda")
    rows = table[words]  # BUG: the table has no row 10
    assert rows.sum().item() == 8


def test_cublas_short_buffer():
    values, factor = cupy.ones(1000 if FIXED else 990, dtype=np.float32), np.array(2, dtype=np.float32)
    handle = cupy.cuda.device.get_cublas_handle()
    cublas.sscal(handle, 1000, factor.ctypes.data, values.data.ptr, 1)  # BUG: there are only 990
    assert values.get()[0] == 2

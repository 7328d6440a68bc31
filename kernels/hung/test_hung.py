"""A kernel waits for a flag that the host never sets. KERNELS_FIXED=1 sets it."""

import os
from pathlib import Path

import cupy
import numpy as np

FIXED = os.environ.get("KERNELS_FIXED") == "1"
SOURCE = Path(__file__).with_name("wait_for_flag.cu")
KERNEL = "handshake::wait_for_flag"


def handshake_with(value):
    # CuPy compiles a temporary copy: #line makes reports name the real file.
    code = f'#line 1 "{SOURCE}"\n{SOURCE.read_text()}'
    module = cupy.RawModule(code=code, options=("-lineinfo",), name_expressions=[KERNEL])
    flag = cupy.asarray(np.array([value], dtype=np.int32))
    module.get_function(KERNEL)((1,), (1,), (flag,))
    return flag.get()[0]


def test_answered():
    assert handshake_with(1) == 1


def test_ignored():
    assert handshake_with(int(FIXED)) == 1

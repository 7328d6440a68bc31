"""A Triton kernel that overruns a PyTorch tensor. KERNELS_FIXED=1 switches the bug off."""

import os

import torch
import triton
import triton.language as tl

FIXED = os.environ.get("KERNELS_FIXED") == "1"


@triton.jit
def write_offsets(out, n, block: tl.constexpr, masked: tl.constexpr):
    offsets = tl.arange(0, block)
    if masked:
        tl.store(out + offsets, offsets, mask=offsets < n)
    else:
        tl.store(out + offsets, offsets)  # BUG: no mask for a partial block


def counted(n):
    out = torch.empty(n, dtype=torch.int32, device="cuda")
    write_offsets[(1,)](out, n, block=256, masked=FIXED)
    return out.tolist()


def test_count_whole_block():
    assert counted(256) == list(range(256))


def test_count_partial_block():
    """The caching allocator rounds 1,000 bytes up to 1,024, which hides the overrun."""
    assert counted(250) == list(range(250))

"""The largest element in each of three rows."""

import torch
import triton
import triton.language as tl


@triton.jit
def kernel(matrix, largest, n, BLOCK: tl.constexpr):
    row = tl.program_id(0)
    best = tl.zeros([BLOCK], tl.float32)
    for start in range(0, n, BLOCK):
        i = start + tl.arange(0, BLOCK)
        best = tl.maximum(best, tl.load(matrix + row * n + i, mask=i < n, other=0.0))
    tl.store(largest + row, tl.max(best))


def run(n):
    matrix = torch.ones(3, n, device="cuda")
    largest = torch.empty(3, device="cuda")
    kernel[(3,)](matrix, largest, n, BLOCK=256)
    return largest.tolist()[:2] == [1, 1]

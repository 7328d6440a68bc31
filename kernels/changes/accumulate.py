"""Raises a running maximum to a weight for each element."""

import torch
import triton
import triton.language as tl


@triton.jit
def kernel(weights, running, n, BLOCK: tl.constexpr):
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    weight = tl.load(weights + i % 5)
    tl.store(running + i, tl.maximum(tl.load(running + i, mask=i < n), weight), mask=i < n)


def run(n):
    weights = torch.ones(5, device="cuda")
    running = torch.zeros(n, device="cuda")
    kernel[(triton.cdiv(n, 256),)](weights, running, n, BLOCK=256)
    return running[0].item() == 1

"""The larger of each element and the next."""

import torch
import triton
import triton.language as tl


@triton.jit
def kernel(source, target, n, BLOCK: tl.constexpr):
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    own = tl.load(source + i, mask=i < n, other=0.0)
    following = tl.load(source + i + 1, mask=i + 1 < n, other=0.0)
    tl.store(target + i, tl.maximum(own, following), mask=i < n)


def run(n):
    source = torch.ones(n, device="cuda")
    target = torch.empty(n, device="cuda")
    kernel[(triton.cdiv(n, 256),)](source, target, n, BLOCK=256)
    return target[0].item() == 1

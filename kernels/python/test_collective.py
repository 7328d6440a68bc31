"""A correct collective on the GPU, for two ranks under torchrun. Gloo copies through streams of its own."""

import os

import pytest
import torch
import torch.distributed as dist


@pytest.mark.skipif("RANK" not in os.environ, reason="it needs torchrun")
def test_all_reduce():
    dist.init_process_group("gloo")  # NCCL refuses two ranks on one card
    total = torch.full((1024,), dist.get_rank() + 1, device="cuda")
    for _ in range(2):
        dist.all_reduce(total.mul_(2))
    assert total.tolist() == [24] * 1024
    dist.destroy_process_group()

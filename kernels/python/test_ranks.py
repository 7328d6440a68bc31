"""An overrun on rank 1 alone, for two ranks under torchrun. KERNELS_FIXED=1 switches it off."""

import os

import pytest
import torch
import torch.distributed as dist
from test_cupy import filled


@pytest.fixture(scope="session")
def rank():
    if "RANK" not in os.environ:
        pytest.skip("it needs torchrun")
    dist.init_process_group("gloo")  # NCCL refuses two ranks on one card
    yield dist.get_rank()
    dist.destroy_process_group()


def sum_over_ranks(value):
    total = torch.tensor(value)
    dist.all_reduce(total)
    return total.item()


@pytest.mark.parametrize("weight", range(1, 10))
def test_even_slabs(rank, weight):
    assert sum_over_ranks(weight * sum(filled(256))) == weight * 7 * 512


def test_uneven_slabs(rank):
    assert sum_over_ranks(sum(filled(250 if rank == 1 else 256))) == 7 * 506

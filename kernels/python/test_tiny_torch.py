"""Benchmark load: 200 correct tests so small that start-up is all they cost."""

import pytest
import torch


@pytest.mark.parametrize("n", range(1, 201))
def test_sum(n):
    assert torch.ones(n, device="cuda").sum().item() == n

import cupy
import jax
import pytest
import torch

torch.cuda.memory_stats()


@pytest.fixture
def own_check():
    before = torch.cuda.memory_allocated()
    yield
    assert torch.cuda.memory_allocated() == before


@pytest.fixture(scope="module")
def shared_check():
    yield
    assert torch.cuda.memory_allocated() == 7


def test_asks_nothing():
    assert cupy.cuda.allocator(8) == "stream-ordered"
    cupy.cuda.stream.is_capturing = lambda: True
    assert cupy.cuda.allocator(8) == "pooled"


def test_torch():
    assert torch.cuda.memory_allocated() == 7


def test_cupy():
    assert cupy.get_default_memory_pool().used_bytes() == 0


def test_jax():
    assert jax.Device().memory_stats() is None


def test_own_check(own_check):
    pass


def test_shared_check(shared_check):
    pass


def test_last():
    pass

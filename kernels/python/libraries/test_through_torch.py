"""Correct PyTorch tests of cuBLAS, cuDNN, cuFFT, cuSPARSE, cuSOLVER, NCCL and Triton.

They must pass under memcheck and initcheck with only cordon's own rules. The CPU gives the expected results.
"""

import copy
import os

import pytest
import torch
import triton
import triton.language as tl
from torch import distributed, nn
from torch.nn import functional

not_under_initcheck = pytest.mark.skipif(
    os.environ.get("CORDON_SANITIZER_TOOL") == "initcheck",
    reason="on an H100, initcheck does not see this kernel write its result",
)


@pytest.fixture(autouse=True)
def repeatable():
    torch.manual_seed(0)
    torch.backends.cudnn.allow_tf32 = False


def assert_as_on_cpu(function, *inputs, dtype=None, tolerance=1e-3):
    got = function(*(given.to("cuda", dtype) for given in inputs))
    want = function(*inputs)
    torch.testing.assert_close(got.to("cpu", want.dtype), want, rtol=tolerance, atol=tolerance)


def assert_gradient_as_on_cpu(model, batch):
    def gradient(given):
        given = given.clone().requires_grad_()
        output = copy.deepcopy(model).to(given.device)(given)
        (output[0] if isinstance(output, tuple) else output).sin().sum().backward()
        return given.grad

    assert_as_on_cpu(gradient, batch, tolerance=1e-2)


def positive_definite(n):
    root = torch.randn(n, n)
    return root @ root.T + n * torch.eye(n)


@pytest.mark.parametrize("dtype", [torch.float32, pytest.param(torch.float16, marks=not_under_initcheck)])
def test_cublas_product(dtype):
    assert_as_on_cpu(torch.mm, torch.randn(72, 40), torch.randn(40, 56), dtype=dtype, tolerance=5e-2)


def test_cublas_batched_product():
    assert_as_on_cpu(torch.bmm, torch.randn(3, 17, 33), torch.randn(3, 33, 9))


def test_cublas_linear_layer():
    assert_gradient_as_on_cpu(nn.Linear(33, 65), torch.randn(9, 33))


def test_cudnn_convolution():
    assert_gradient_as_on_cpu(nn.Conv2d(3, 13, 3, padding=1), torch.randn(2, 3, 17, 17))


def test_cudnn_half_convolution():
    images, filters = torch.randn(2, 8, 16, 16), torch.randn(16, 8, 3, 3)
    assert_as_on_cpu(functional.conv2d, images, filters, dtype=torch.float16, tolerance=5e-2)


def test_cudnn_batch_norm():
    assert_gradient_as_on_cpu(nn.BatchNorm2d(5), torch.randn(4, 5, 7, 7))


def test_cudnn_lstm():
    assert_gradient_as_on_cpu(nn.LSTM(7, 12), torch.randn(5, 3, 7))


def test_cufft_real():
    assert_as_on_cpu(torch.fft.rfft, torch.randn(3, 101))


def test_cufft_complex():
    assert_as_on_cpu(torch.fft.fft, torch.randn(3, 64, dtype=torch.complex64))


def test_cusparse_product():
    assert_as_on_cpu(lambda a, b: a.to_sparse_csr() @ b, torch.randn(31, 17).relu(), torch.randn(17, 5))


def test_cusolver_cholesky():
    assert_as_on_cpu(torch.linalg.cholesky, positive_definite(33))


def test_cusolver_solve():
    assert_as_on_cpu(torch.linalg.solve, positive_definite(33), torch.randn(33, 2))


def test_cusolver_singular_values():
    assert_as_on_cpu(torch.linalg.svdvals, torch.randn(40, 33))


def test_nccl_all_reduce(tmp_path):
    distributed.init_process_group("nccl", init_method=(tmp_path / "store").as_uri(), rank=0, world_size=1)
    try:
        values = torch.ones(100, device="cuda")
        distributed.all_reduce(values)
        assert values.sum().item() == 100
    finally:
        distributed.destroy_process_group()


@not_under_initcheck
def test_torch_attention():
    attend = functional.scaled_dot_product_attention
    assert_as_on_cpu(attend, *torch.randn(3, 1, 2, 33, 64), dtype=torch.float16, tolerance=1e-2)


def test_torch_softmax():
    assert_gradient_as_on_cpu(nn.Softmax(dim=1), torch.randn(9, 33))


def test_torch_sort():
    assert_as_on_cpu(lambda values: values.sort().values.cumsum(0), torch.randn(5001), tolerance=1e-2)


def test_torch_cuda_graph():
    """A capture can't allocate unless PyTorch's pool is on."""
    given = torch.zeros(5, device="cuda")
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        doubled = given * 2
    given.fill_(3)
    graph.replay()
    assert doubled.tolist() == [6] * 5


def test_torch_memory_allocated():
    """PyTorch counts only what comes from its pool."""
    before = torch.cuda.memory_allocated()
    kept = torch.zeros(1024, device="cuda")
    assert torch.cuda.memory_allocated() - before == kept.nbytes


@triton.jit
def row_sums(out, rows, width, block: tl.constexpr):
    row, columns = tl.program_id(0), tl.arange(0, block)
    values = tl.load(rows + row * width + columns, mask=columns < width, other=0)
    tl.store(out + row, tl.sum(values))


@triton.jit
def square_matrix(out, matrix, size: tl.constexpr):
    places = tl.arange(0, size)[:, None] * size + tl.arange(0, size)[None, :]
    values = tl.load(matrix + places)
    tl.store(out + places, tl.dot(values, values))


def test_triton_reduction():
    rows, sums = torch.randn(7, 250), torch.empty(7, device="cuda")
    row_sums[(7,)](sums, rows.cuda(), 250, block=256)
    torch.testing.assert_close(sums.cpu(), rows.sum(1), rtol=1e-3, atol=1e-3)


def test_triton_product():
    matrix, squared = torch.randn(64, 64), torch.empty(64, 64, device="cuda")
    square_matrix[(1,)](squared, matrix.cuda().half(), size=64)
    torch.testing.assert_close(squared.cpu(), matrix @ matrix, rtol=5e-2, atol=5e-2)

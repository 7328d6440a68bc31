"""Correct PyTorch tests that reach cuDNN, cuBLAS, cuFFT, CUDA graphs and generated Triton kernels.

No checker may change their verdicts. Sizes are odd on purpose, and the CPU gives the expected results.
"""

import copy

import pytest
import torch
from torch import nn
from torch.nn import functional


@pytest.fixture(autouse=True)
def repeatable():
    torch.manual_seed(0)
    torch.backends.cudnn.allow_tf32 = False


def assert_close(got, want, tolerance=1e-3):
    torch.testing.assert_close(got.cpu().float(), want, rtol=tolerance, atol=tolerance)


def assert_trains_as_on_cpu(model, batch, steps=5):
    losses = []
    for device in "cpu", "cuda":
        twin = copy.deepcopy(model).to(device)
        optimizer = torch.optim.SGD(twin.parameters(), lr=0.01)
        for _ in range(steps):
            optimizer.zero_grad()
            loss = (twin(batch.to(device)) - 1).square().mean()
            loss.backward()
            optimizer.step()
        losses.append(loss.detach())
    assert_close(losses[1], losses[0])


@pytest.mark.parametrize("size", [17, 32, 63])
def test_convolution(size):
    model = nn.Sequential(
        nn.Conv2d(3, 13, 3, padding=1),
        nn.BatchNorm2d(13),
        nn.ReLU(),
        nn.MaxPool2d(2),
        nn.Conv2d(13, 32, 5, stride=2),
        nn.AdaptiveAvgPool2d(1),
        nn.Flatten(),
        nn.Linear(32, 7),
    )
    assert_trains_as_on_cpu(model, torch.randn(5, 3, size, size))


@pytest.mark.parametrize("length", [7, 64, 129])
def test_transformer(length):
    model = nn.TransformerEncoderLayer(64, 4, 100, dropout=0, batch_first=True)
    assert_trains_as_on_cpu(model, torch.randn(3, length, 64))


@pytest.mark.parametrize("dtype", [torch.float32, torch.float16])
@pytest.mark.parametrize("length", [33, 256])
def test_attention(length, dtype):
    inputs = torch.randn(3, 2, 3, length, 64)
    want = functional.scaled_dot_product_attention(*inputs, is_causal=True)
    got = functional.scaled_dot_product_attention(*inputs.to("cuda", dtype), is_causal=True)
    assert_close(got, want, 1e-2)


@pytest.mark.parametrize("size", [101, 1000, 4096])
def test_fft(size):
    signal = torch.randn(3, size)
    spectrum = torch.fft.rfft(signal.cuda())
    assert_close(spectrum.abs(), torch.fft.rfft(signal).abs())
    assert_close(torch.fft.irfft(spectrum, size), signal)


def test_cuda_graph():
    model = nn.Sequential(nn.Linear(33, 65), nn.GELU(), nn.Linear(65, 5))
    on_gpu, given = copy.deepcopy(model).cuda(), torch.zeros(9, 33, device="cuda")
    graph = torch.cuda.CUDAGraph()
    with torch.no_grad():
        on_gpu(given)  # cuBLAS can't start up during a capture
        with torch.cuda.graph(graph):
            result = on_gpu(given)
        for _ in range(3):
            batch = torch.randn(9, 33)
            given.copy_(batch)
            graph.replay()
            assert_close(result, model(batch))


def test_compile():
    def gated(x, y):
        return torch.softmax(x * torch.sigmoid(y), dim=-1) + 1

    x, y = torch.randn(2, 37, 251)
    assert_close(torch.compile(gated)(x.cuda(), y.cuda()), gated(x, y))

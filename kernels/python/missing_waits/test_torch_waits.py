"""Each test lacks one wait, and passes because it wins its race. KERNELS_FIXED=1 adds the wait."""

import os
import time

import pytest
import torch

FIXED = os.environ.get("KERNELS_FIXED") == "1"
SIZE = 1024


def host_work():
    """Stands for what a program does between two steps, which gives the first its head start."""
    time.sleep(0.005)


def holds(tensor, value):
    return tensor.tolist() == [value] * SIZE


@pytest.fixture
def ones():
    """Also launches each kernel once: the first launch loads it, which waits for the whole GPU."""
    tensor = torch.ones(SIZE, device="cuda")
    tensor.mul_(1).add_(torch.zeros_like(tensor))
    torch.cuda.synchronize()
    return tensor


def test_side_stream_writes(ones):
    side = torch.cuda.Stream()
    with torch.cuda.stream(side):
        ones.mul_(7)  # BUG: the default stream reads it
    if FIXED:
        torch.cuda.current_stream().wait_stream(side)
    host_work()
    assert holds(ones + ones, 14)


def test_side_stream_reads(ones):
    side = torch.cuda.Stream()
    ones.mul_(7)  # BUG: the side stream reads it
    if FIXED:
        side.wait_stream(torch.cuda.current_stream())
    host_work()
    with torch.cuda.stream(side):
        doubled = ones + ones
    torch.cuda.synchronize()
    assert holds(doubled, 14)


def test_download_in_copy_stream(ones):
    """As in vllm-project/vllm#53613."""
    host, copier = torch.zeros(SIZE, pin_memory=True), torch.cuda.Stream()
    ones.mul_(7)
    copier.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(copier):
        host.copy_(ones, non_blocking=True)  # BUG: the host reads it
    if FIXED:
        copier.synchronize()
    host_work()
    assert holds(host, 7)


def test_staging_buffer_is_refilled(ones):
    staging = torch.full((SIZE,), 7.0, pin_memory=True)
    ones.copy_(staging, non_blocking=True)  # BUG: the host refills it
    if FIXED:
        torch.cuda.current_stream().synchronize()
    host_work()
    staging.fill_(8)
    assert holds(ones, 7)


def test_no_record_stream(ones):
    side, term = torch.cuda.Stream(), ones * 7
    side.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(side):
        ones.add_(term)  # BUG: the pool gives its input to the next tensor
    if FIXED:
        term.record_stream(side)
    del term
    host_work()
    torch.zeros_like(ones)
    torch.cuda.synchronize()
    assert holds(ones, 8)


def test_event_awaited_before_it_is_recorded(ones):
    side, done = torch.cuda.Stream(), torch.cuda.Event()
    with torch.cuda.stream(side):
        ones.mul_(7)  # BUG: to wait for an event that is not yet recorded does nothing
    if FIXED:
        done.record(side)
    done.wait()
    done.record(side)
    host_work()
    assert holds(ones + ones, 14)


def test_two_branches_and_one_join(ones):
    left, right, other = torch.cuda.Stream(), torch.cuda.Stream(), ones.clone()
    for branch in left, right:
        branch.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(left):
        ones.mul_(3)
    with torch.cuda.stream(right):
        other.mul_(4)  # BUG: only the left branch is joined
    for branch in (left, right) if FIXED else (left,):
        torch.cuda.current_stream().wait_stream(branch)
    host_work()
    assert holds(ones + other, 7)

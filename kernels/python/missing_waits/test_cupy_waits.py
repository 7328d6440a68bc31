"""Each test lacks one wait, and passes because it wins its race. KERNELS_FIXED=1 adds the wait."""

import os
import threading
import time

import cupy
import cupyx
import numpy as np
import pytest

FIXED = os.environ.get("KERNELS_FIXED") == "1"
SIZE = 1024


def host_work():
    """Stands for what a program does between two steps, which gives the first its head start."""
    time.sleep(0.005)


def holds(array, value):
    return array.tolist() == [value] * SIZE


def new_stream():
    return cupy.cuda.Stream(non_blocking=True)


@pytest.fixture
def ones():
    """Also launches each kernel once: the first launch loads it, which waits for the whole GPU."""
    array = cupy.ones(SIZE)
    array *= 1
    array += cupy.zeros(SIZE)
    cupy.cuda.Device().synchronize()
    return array


def test_two_streams(ones):
    producer, consumer = new_stream(), new_stream()
    with producer:
        ones *= 7  # BUG: the consumer reads it
    if FIXED:
        consumer.wait_event(producer.record())
    host_work()
    with consumer:
        assert holds(ones + ones, 14)


def test_copy_on_the_wrong_stream(ones):
    """As in cupy/cupy#4946."""
    stream, copy = new_stream(), cupy.empty_like(ones)
    with stream if FIXED else cupy.cuda.Stream.null:
        copy.data.copy_from_device_async(ones.data, ones.nbytes)  # BUG: not in the reader's stream
    host_work()
    with stream:
        assert holds(copy + ones, 2)


def test_download_without_blocking(ones):
    host = cupyx.zeros_pinned(SIZE)
    ones.get(out=host, blocking=FIXED)  # BUG: the host reads it
    host_work()
    assert holds(host, 1)


def test_upload_from_pageable_memory(ones):
    stream = new_stream()
    ones.set(np.full(SIZE, 7.0))  # BUG: it returns before the data has arrived
    if FIXED:
        cupy.cuda.Stream.null.synchronize()
    host_work()
    with stream:
        assert holds(ones + ones, 14)


def test_pool_reuses_an_input(ones):
    side, term = new_stream(), ones * 7
    side.wait_event(cupy.cuda.Stream.null.record())
    with side:
        ones += term  # BUG: the pool gives its input to the next array
    if FIXED:
        side.synchronize()
    del term
    host_work()
    cupy.zeros(SIZE)
    cupy.cuda.Device().synchronize()
    assert holds(ones, 8)


def test_per_thread_streams(ones):
    seen = []

    def read():
        with cupy.cuda.Stream.ptds:
            seen.append((ones + ones).get())

    with cupy.cuda.Stream.ptds as own:
        ones *= 7  # BUG: the other thread has a default stream of its own
    if FIXED:
        own.synchronize()
    host_work()
    reader = threading.Thread(target=read)
    reader.start()
    reader.join()
    assert holds(seen[0], 14)

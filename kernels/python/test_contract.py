"""What Python's GPU libraries expect of CUDA, which the guard and its pool switches have to keep.

The words good, loud, silent and outside in a test's name mean what they do in contract_test.cu.
"""

import pytest

ODD = 1004  # floats: 16 bytes more than a multiple of 32
PUT = 'extern "C" __global__ void put(float *p, long long i) { p[i] = 7; }'
SLEEP = 'extern "C" __global__ void nap(long long n) { for (n += clock64(); clock64() < n;) {} }'


@pytest.fixture
def torch():
    return pytest.importorskip("torch")


@pytest.fixture
def cupy():
    return pytest.importorskip("cupy")


def put(cupy, address, index):
    cupy.RawKernel(PUT, "put")((1,), (1,), (cupy.uint64(address), cupy.int64(index)))
    cupy.cuda.runtime.deviceSynchronize()


def test_good_cupy_texture_over_an_array(cupy):
    from cupy.cuda import runtime, texture

    a = cupy.zeros(ODD, "f4")
    channel = texture.ChannelFormatDescriptor(32, 0, 0, 0, runtime.cudaChannelFormatKindFloat)
    resource = texture.ResourceDescriptor(runtime.cudaResourceTypeLinear, arr=a, chDesc=channel, sizeInBytes=a.nbytes)
    texture.TextureObject(resource, texture.TextureDescriptor(readMode=runtime.cudaReadModeElementType))


def test_good_torch_tensor_goes_to_jax_without_a_copy(torch):
    t = torch.ones(ODD, device="cuda")  # made before XLA is loaded
    torch.cuda.synchronize()
    jax = pytest.importorskip("jax")
    jax.devices()
    assert float((jax.dlpack.from_dlpack(t, copy=False) + 1).sum()) == 2 * ODD


def test_good_torch_odd_sizes_in_nvidia_libraries(torch):
    f = torch.nn.functional
    for kind in (torch.float16, torch.float32):
        x, w, b = (torch.ones(s, device="cuda", dtype=kind) for s in ((33, 40), (25, 40), (25,)))
        assert f.linear(x, w, b).eq(41).all()
        image, kernel = (torch.ones(s, device="cuda", dtype=kind) for s in ((1, 3, 9, 9), (5, 3, 3, 3)))
        assert (f.conv2d(image, kernel) - 27).abs().max() < 0.1
    assert torch.fft.rfft(torch.ones(ODD, device="cuda"))[0].real.round() == ODD
    eye = torch.eye(37, device="cuda")
    assert torch.linalg.eigvalsh(eye).allclose(eye.diagonal())
    assert torch.linalg.svdvals(eye).allclose(eye.diagonal())
    assert (eye.to_sparse_csr() @ eye).equal(eye)
    out, _ = torch.nn.LSTM(7, 9).cuda()(torch.ones(3, 1, 7, device="cuda"))
    assert out.isfinite().all()


def test_good_torch_graph_with_large_temporaries(torch):
    x = torch.zeros(16 << 20, device="cuda")  # 64 MiB
    (x + 1).sum().item()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        y = x
        for _ in range(20):
            y = y + 1
    graph.replay()
    assert y[0].item() == 20


def test_good_torch_record_stream_and_memory_pool(torch):
    side = torch.cuda.Stream()
    with torch.cuda.use_mem_pool(pool := torch.cuda.MemPool()):
        t = torch.ones(ODD, device="cuda")
    side.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(side):
        total = t.sum()
    t.record_stream(side)
    side.synchronize()
    assert total.item() == ODD
    del t, pool


def test_good_cuda_core_pool_counts_its_memory():
    core = pytest.importorskip("cuda.core")
    if not hasattr(core, "Device"):
        core = pytest.importorskip("cuda.core.experimental")
    device = core.Device()
    device.set_current()
    stream = device.create_stream()
    buffer = device.memory_resource.allocate(1 << 20, stream=stream)
    stream.sync()
    assert device.memory_resource.attributes.used_mem_current >= 1 << 20
    buffer.close(stream)


def test_good_numba_pointer_extents():
    cuda = pytest.importorskip("numba.cuda")
    from numba.cuda.cudadrv import driver

    a = cuda.device_array(ODD, "f4")
    start, end = driver.device_extents(a)
    assert int(end) - int(start) == a.nbytes


def test_good_jax_reports_its_memory():
    jax = pytest.importorskip("jax")
    x = jax.numpy.ones(1 << 20).block_until_ready()
    assert jax.devices()[0].memory_stats()["bytes_in_use"] >= x.nbytes


def test_loud_torch_leak_check(torch):
    before = torch.cuda.memory_allocated()
    leaked = torch.ones(1 << 20, device="cuda")
    assert torch.cuda.memory_allocated() == before, leaked.shape


def test_loud_cupy_leak_check(cupy):
    pool = cupy.get_default_memory_pool()
    before = pool.used_bytes()
    leaked = cupy.ones(1 << 20)
    assert pool.used_bytes() == before, leaked.shape


def test_loud_torch_missing_wait_stream(torch):
    """A cudaFree of the temporary would wait for the device, and hide the race."""
    out, side = torch.zeros(ODD, device="cuda"), torch.cuda.Stream()

    def produce(cycles, value):
        with torch.cuda.stream(side):
            torch.cuda._sleep(cycles)
            out.copy_(torch.full_like(out, value))

    produce(1, 0)  # loads the kernels, and warms the pool
    out.cpu()
    torch.cuda.synchronize()
    produce(400_000_000, 1)  # a quarter of a second
    got = out.cpu()  # BUG: no wait_stream
    torch.cuda.synchronize()
    assert got[0] == 1


def test_loud_cupy_missing_wait(cupy):
    sleep = cupy.RawKernel(SLEEP, "nap")
    out, side = cupy.zeros(ODD, "f4"), cupy.cuda.Stream(non_blocking=True)

    def produce(cycles, value):
        with side:
            sleep((1,), (1,), (cupy.int64(cycles),))
            out[:] = cupy.full_like(out, value)

    produce(1, 0)
    out.get()
    side.synchronize()
    produce(400_000_000, 1)
    got = out.get()  # BUG: no wait for the side stream
    side.synchronize()
    assert got[0] == 1


def test_loud_torch_missing_record_stream(torch):
    side = torch.cuda.Stream()

    def copy_on_side(cycles):
        source, copy = torch.ones(ODD, device="cuda"), torch.zeros(ODD, device="cuda")
        side.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(side):
            torch.cuda._sleep(cycles)
            copy.copy_(source)
        del source  # BUG: no record_stream, so the next tensor gets its memory
        torch.zeros(ODD, device="cuda")
        torch.cuda.synchronize()
        return copy[0].item()

    copy_on_side(1)
    assert copy_on_side(400_000_000) == 1


def test_outside_overrun_of_a_torch_pinned_tensor(torch, cupy):
    t = torch.zeros(250, pin_memory=True)
    put(cupy, t.data_ptr(), 250)


def test_silent_overrun_of_a_jax_array(cupy):
    jax = pytest.importorskip("jax")
    x = (jax.numpy.zeros(250) + 1).block_until_ready()
    put(cupy, x.unsafe_buffer_pointer(), 250)


def test_silent_overrun_of_a_numba_array(cupy):
    cuda = pytest.importorskip("numba.cuda")
    a = cuda.device_array(250, "f4")
    put(cupy, a.__cuda_array_interface__["data"][0], 250)


def test_silent_overrun_in_cupys_async_pool(cupy):
    with cupy.cuda.using_allocator(cupy.cuda.MemoryAsyncPool().malloc):
        a = cupy.zeros(250, "f4")
    put(cupy, a.data.ptr, 250)

"""Correct CuPy tests of cuBLAS, cuFFT, cuSPARSE and cuSOLVER.

They must pass under memcheck and initcheck with only cordon's own rules. NumPy gives the expected results.
"""

import cupy
import numpy as np
from cupyx.scipy import sparse


def random(*shape):
    return np.random.default_rng(0).random(shape)


def assert_as_in_numpy(function, *inputs):
    got = function(cupy, *map(cupy.asarray, inputs))
    np.testing.assert_allclose(got.get(), function(np, *inputs), atol=1e-8)


def test_cublas_product():
    assert_as_in_numpy(lambda _, a, b: a @ b, random(65, 33), random(33, 17))


def test_cufft_two_dimensions():
    assert_as_in_numpy(lambda xp, image: xp.fft.ifft2(xp.fft.fft2(image)), random(30, 64))


def test_cufft_real():
    assert_as_in_numpy(lambda xp, signal: xp.fft.rfft(signal), random(3, 100))


def test_cusparse_times_vector():
    matrix, vector = random(65, 33).round(), random(33)
    got = sparse.csr_matrix(cupy.asarray(matrix)) @ cupy.asarray(vector)
    np.testing.assert_allclose(got.get(), matrix @ vector)


def test_cusparse_times_sparse():
    matrix = random(33, 33).round()
    on_gpu = sparse.csr_matrix(cupy.asarray(matrix))
    np.testing.assert_allclose((on_gpu @ on_gpu).get().toarray(), matrix @ matrix)


def test_cusolver_svd():
    assert_as_in_numpy(lambda xp, a: xp.linalg.svd(a)[1], random(65, 65))


def test_cusolver_eigenvalues():
    assert_as_in_numpy(lambda xp, a: xp.linalg.eigh(a + a.T)[0], random(65, 65))


def test_cusolver_qr():
    assert_as_in_numpy(lambda xp, a: xp.matmul(*xp.linalg.qr(a)), random(65, 33))


def test_cusolver_inverse():
    assert_as_in_numpy(lambda xp, a: xp.linalg.inv(a), random(33, 33) + 33 * np.eye(33))

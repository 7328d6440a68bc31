"""Correct JAX tests. They must pass under memcheck and initcheck with only cordon's own rules."""

import jax
import numpy as np
from jax import numpy as jnp


def random(*shape):
    return np.random.default_rng(0).random(shape, dtype=np.float32)


def assert_as_in_numpy(function, *inputs):
    got = jax.jit(lambda *given: function(jnp, *given))(*inputs)
    assert {device.platform for device in got.devices()} == {"gpu"}
    np.testing.assert_allclose(got, function(np, *inputs), rtol=1e-2, atol=1e-3)


def test_jax_reduction():
    assert_as_in_numpy(lambda xp, a: xp.tanh(a).sum(axis=1), random(7, 250))


def test_jax_product():
    assert_as_in_numpy(lambda _, a, b: a @ b, random(17, 9), random(9, 5))


def test_jax_fft():
    assert_as_in_numpy(lambda xp, a: xp.fft.rfft(a), random(3, 100))

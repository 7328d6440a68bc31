"""Lets a generated pytest project take the steps of steps.c."""

import ctypes

import pytest

FAILED, SKIPPED = 1, 2
library = ctypes.CDLL("libsteps.so")


def act(steps):
    outcome = library.act(steps.encode())
    if outcome == SKIPPED:
        pytest.skip(steps)
    assert outcome != FAILED, steps


def fixture(scope, setup, teardown):
    """Returns a fixture. Unless it is a function's, every test in its scope uses it."""

    @pytest.fixture(scope=scope, autouse=scope != "function")
    def around():
        act(setup)
        yield
        act(teardown)

    return around

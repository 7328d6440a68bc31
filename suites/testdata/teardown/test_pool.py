"""Tests whose class, module or session finds, as it is torn down, what they left behind."""

import unittest

import pytest


@pytest.fixture(scope="module", autouse=True)
def pool():
    live = []
    yield live
    assert not live, "in the module"


@pytest.fixture(scope="module", params=[0, 1])
def device(request):
    yield
    assert request.param != 0, "on device 0"


@pytest.fixture
def broken():
    yield
    raise OSError


def test_leaks(pool):
    pool.append("buffer")


def test_fails():
    pytest.fail("wrong sum")


@pytest.mark.xfail
def test_known():
    pytest.fail("wrong sum")


def test_own_teardown(broken):
    pass


def test_session_finalizer(request):
    request.session.addfinalizer(lambda: pytest.fail("in the session"))


def test_device(device):
    pass


class Class(unittest.TestCase):
    @classmethod
    def tearDownClass(cls):
        raise OSError("in the class")

    def test_in_class(self):
        pass


def test_last():
    pass

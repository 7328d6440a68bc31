import os

import pytest


@pytest.mark.parametrize("n", [1, "two words"])
def test_sum(n):
    assert n == 1 or os.environ["MODE"] == "fast"


@pytest.mark.xfail
def test_known():
    raise ValueError

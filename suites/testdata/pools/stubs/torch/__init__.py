"""These stand in for GPU libraries, as far as cordon's plugin touches them."""

import types

_C = types.SimpleNamespace(_cuda_memoryStats=lambda: {"allocated": 7})

from . import cuda  # noqa: E402, F401

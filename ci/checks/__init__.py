"""The checks of ci/gpu-check. Each returns its measured figures, or raises Mismatch."""

import torch


def memory_stats():
    return torch._C._cuda_memoryStats()


def memory_allocated():
    return memory_stats()["allocated"]

import types


class cuda:
    stream = types.SimpleNamespace(ptr=1, is_capturing=lambda: False)

    class MemoryPool:
        def malloc(self, size):
            return "pooled"

        def used_bytes(self):
            return 0

    class MemoryAsyncPool:
        pass

    class MemoryHook:
        pass

    def malloc_async(size):
        return "stream-ordered"

    def get_current_stream():
        return cuda.stream

    def set_allocator(allocator):
        cuda.allocator = allocator


_default_memory_pool = cuda.MemoryPool()


def get_default_memory_pool():
    return _default_memory_pool

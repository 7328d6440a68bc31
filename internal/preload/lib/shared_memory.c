#include "shared_memory.h"

#include "driver.h"
#include "record.h"
#include "settings.h"

enum {
  // The fill comes before this many launches of a kernel. Before every launch it would add a seventh to the time.
  FILLS = 8,
  // The table has 2 to this power of places, which is many times the kernels of any suite so far.
  TABLE_BITS = 15,
  // A kernel has this many places to choose from. If other kernels have them all, it gets no fill.
  CHOICES = 64,
};

static struct kernel {
  CUfunction handle;
  bool has_static;
  unsigned char fills;
} table[(1 << TABLE_BITS) + CHOICES];

const char *kernel_name(CUfunction kernel) {
  const char *name = NULL;
  if (!kernel) return NULL;
  if (REAL(cuFuncGetName)(&name, kernel) == CUDA_SUCCESS) return name;
  return REAL(cuKernelGetName)(&name, kernel) == CUDA_SUCCESS ? name : NULL;
}

static bool has_static_shared_memory(CUfunction kernel, CUdevice device) {
  int bytes = 0;
  if (REAL(cuFuncGetAttribute)(&bytes, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, kernel) != CUDA_SUCCESS)
    REAL(cuKernelGetAttribute)(&bytes, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, kernel, device);
  return bytes > 0;
}

static struct kernel *entry_of(CUfunction handle, CUdevice device) {
  const uint64_t golden_ratio = UINT64_C(0x9E3779B97F4A7C15);
  struct kernel *first = &table[((uintptr_t)handle * golden_ratio) >> (64 - TABLE_BITS)];
  for (struct kernel *kernel = first; kernel < first + CHOICES; kernel++) {
    if (!kernel->handle) *kernel = (struct kernel){handle, has_static_shared_memory(handle, device), 0};
    if (kernel->handle == handle) return kernel;
  }
  return NULL;
}

void shared_memory_fill(const struct stream *stream, CUfunction handle, unsigned dynamic_bytes) {
  if (!handle || !settings()->fill) return;
  struct kernel *kernel = entry_of(handle, stream->context->device);
  if (!kernel || kernel->fills == FILLS) return;
  if (!kernel->has_static && dynamic_bytes == 0) return;
  // The fill needs a multiprocessor to itself, so it might have to wait for another stream's kernel.
  if (streams_busy_beside(stream)) return;
  const char *name = kernel_name(handle);
  if (!name) name = "?";
  if (!settings_fill_before(name)) {
    kernel->fills = FILLS;
  } else if (kernels_fill_shared(&stream->context->kernels, stream->handle) && kernel->fills++ == 0) {
    record_entry("filled\t%s", name);
  }
}

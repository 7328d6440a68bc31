#include "memory.h"

#include "driver.h"
#include "heap.h"
#include "pool.h"

// The driver rounds the rows of a pitched allocation up to this.
enum { PITCH_ALIGNMENT = 512 };

static atomic_bool shared;

void memory_is_shared(void) { shared = true; }

bool memory_worth_retrying(CUresult result) {
  if (result != CUDA_ERROR_OUT_OF_MEMORY) return false;
  if (heap_give_back()) return true;
  record()->out_of_memory = true;
  return false;
}

static bool guard(CUdeviceptr *out, size_t size, CUstream stream, enum reason *reason) {
  *reason = REASON_IPC;
  const CUdeviceptr start = out && !shared ? heap_allocate(size, stream, reason) : 0;
  if (start) *out = start;
  return start != 0;
}

// Counts an allocation that the driver made. To ask for no bytes is to make none.
static CUresult unguarded(CUresult result, size_t size, enum reason reason) {
  if (result == CUDA_SUCCESS && size > 0) record()->unguarded[reason]++;
  return record_result(result);
}

CUresult cuMemAlloc_v2(CUdeviceptr *out, size_t size) {
  enum reason reason = REASON_UNSUPPORTED;
  CUresult result = CUDA_SUCCESS;
  if (guard(out, size, NULL, &reason)) return result;
  WITH_MEMORY(result, REAL(cuMemAlloc_v2)(out, size));
  return unguarded(result, size, reason);
}

CUresult cuMemAllocPitch_v2(CUdeviceptr *out, size_t *pitch, size_t width, size_t height, unsigned element) {
  enum reason reason = REASON_UNSUPPORTED;
  CUresult result = CUDA_SUCCESS;
  const size_t row = (width + PITCH_ALIGNMENT - 1) / PITCH_ALIGNMENT * PITCH_ALIGNMENT;
  // Whatever is doubtful is left for the driver to judge.
  const bool ordinary =
      pitch && row <= INT32_MAX && height <= INT32_MAX && (element == 4 || element == 8 || element == 16);
  if (ordinary && guard(out, row * height, NULL, &reason)) {
    *pitch = row;
    return result;
  }
  WITH_MEMORY(result, REAL(cuMemAllocPitch_v2)(out, pitch, width, height, element));
  return unguarded(result, row * height, reason);
}

// A NULL pool is the device's current one.
static bool guard_ordered(CUdeviceptr *out, size_t size, CUmemoryPool pool, CUstream stream, enum reason *reason) {
  const struct context *context = context_current();
  CUcontext of_stream = NULL;
  *reason = REASON_UNSUPPORTED;
  if (!context || REAL(cuStreamGetCtx)(stream, &of_stream) != CUDA_SUCCESS || of_stream != context->handle)
    return false;
  *reason = REASON_POOL;
  return pool_is_plain(pool, context->device) && guard(out, size, stream, reason);
}

static CUresult allocate_async(__typeof__(&cuMemAllocAsync) real, CUdeviceptr *out, size_t size, CUstream stream) {
  enum reason reason = REASON_UNSUPPORTED;
  CUresult result = CUDA_SUCCESS;
  if (guard_ordered(out, size, NULL, stream, &reason)) return result;
  WITH_MEMORY(result, real(out, size, stream));
  return unguarded(result, size, reason);
}

DEFINE_TWINS(cuMemAllocAsync, (CUdeviceptr * out, size_t size, CUstream stream),
             allocate_async(real, out, size, STREAM(stream)))

static CUresult allocate_from_pool(__typeof__(&cuMemAllocFromPoolAsync) real, CUdeviceptr *out, size_t size,
                                   CUmemoryPool pool, CUstream stream) {
  enum reason reason = REASON_UNSUPPORTED;
  CUresult result = CUDA_SUCCESS;
  if (pool && guard_ordered(out, size, pool, stream, &reason)) return result;
  WITH_MEMORY(result, real(out, size, pool, stream));
  return unguarded(result, size, reason);
}

DEFINE_TWINS(cuMemAllocFromPoolAsync, (CUdeviceptr * out, size_t size, CUmemoryPool pool, CUstream stream),
             allocate_from_pool(real, out, size, pool, STREAM(stream)))

CUresult cuMemAllocManaged(CUdeviceptr *out, size_t size, unsigned flags) {
  CUresult result = CUDA_SUCCESS;
  WITH_MEMORY(result, REAL(cuMemAllocManaged)(out, size, flags));
  return unguarded(result, size, REASON_MANAGED);
}

CUresult cuMemCreate(CUmemGenericAllocationHandle *out, size_t size, const CUmemAllocationProp *kind,
                     unsigned long long flags) {
  CUresult result = CUDA_SUCCESS;
  WITH_MEMORY(result, REAL(cuMemCreate)(out, size, kind, flags));
  return unguarded(result, size, REASON_OWN_MAPPING);
}

#define DEFINE_OTHER_MEMORY(symbol, since, n)    \
  CUresult symbol(WORDS_##n) {                   \
    CUresult result = CUDA_SUCCESS;              \
    WITH_MEMORY(result, REAL(symbol)(PASS_##n)); \
    return record_result(result);                \
  }
OTHER_MEMORY(DEFINE_OTHER_MEMORY)

// Either kind of free may be given either kind of allocation.

CUresult cuMemFree_v2(CUdeviceptr address) {
  CUresult result = CUDA_SUCCESS;
  return heap_free(address, NULL, &result) ? result : record_result(REAL(cuMemFree_v2)(address));
}

static CUresult free_async(__typeof__(&cuMemFreeAsync) real, CUdeviceptr address, CUstream stream) {
  CUresult result = CUDA_SUCCESS;
  return heap_free(address, stream, &result) ? result : record_result(real(address, stream));
}

DEFINE_TWINS(cuMemFreeAsync, (CUdeviceptr address, CUstream stream), free_async(real, address, STREAM(stream)))

// A program may size its next allocation by the answer, or compare two answers to look for a leak.
CUresult cuMemGetInfo_v2(size_t *available, size_t *total) {
  heap_trim();
  return REAL(cuMemGetInfo_v2)(available, total);
}

// The hooks that allocate. What the guard doesn't serve goes to the driver, which also refuses whatever is wrong.
#include "delays.h"
#include "hooks.h"
#include "lock.h"
#include "pools.h"
#include "process.h"

// The driver rounds the rows of a pitched allocation up to this.
enum { PITCH_ALIGNMENT = 512 };

static CUdeviceptr allocate(struct request request, enum reason *reason) {
  *reason = REASON_IPC;
  if (process_heap()->exporting) return 0;
  *reason = REASON_CAPTURE;
  if (capturing()) return 0;
  *reason = REASON_UNSUPPORTED;
  request.context = process_context(request.stream);
  if (!request.context || context_fault(request.context)) return 0;
  if (request.stream) {
    *reason = REASON_POOL;
    if (!request.pool) REAL(cuDeviceGetMemPool)(&request.pool, request.context->device);
    if (!pools_serve(request.pool, request.context->device)) return 0;
  }
  return heap_allocate(process_heap(), request, reason);
}

static bool guard(CUdeviceptr *out, struct request request, enum reason *reason) {
  if (!out || request.size == 0) return false;
  lock();
  const CUdeviceptr start = allocate(request, reason);
  unlock();
  if (start) *out = start;
  return start != 0;
}

// Counts an allocation that the driver made. To ask for no bytes is to make none.
static CUresult unguarded(CUresult result, size_t size, enum reason reason) {
  if (result == CUDA_SUCCESS && size > 0) record()->unguarded[reason]++;
  if (reason == REASON_PINNED || reason == REASON_MANAGED) delays_note_host_access();
  return record_result(result);
}

CUresult cuMemAlloc_v2(CUdeviceptr *out, size_t size) {
  enum reason reason = REASON_UNSUPPORTED;
  CUresult result = CUDA_SUCCESS;
  if (guard(out, (struct request){.size = size}, &reason)) return result;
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
  if (ordinary && guard(out, (struct request){.size = row * height}, &reason)) {
    *pitch = row;
    return result;
  }
  WITH_MEMORY(result, REAL(cuMemAllocPitch_v2)(out, pitch, width, height, element));
  return unguarded(result, row * height, reason);
}

static CUresult allocate_async(cuMemAllocAsync_type *real, CUdeviceptr *out, size_t size, CUstream stream) {
  enum reason reason = REASON_UNSUPPORTED;
  CUresult result = CUDA_SUCCESS;
  if (guard(out, (struct request){.size = size, .stream = stream}, &reason)) return result;
  WITH_MEMORY(result, real(out, size, stream));
  return unguarded(result, size, reason);
}

DEFINE_TWINS(cuMemAllocAsync, (CUdeviceptr * out, size_t size, CUstream stream),
             allocate_async(real, out, size, STREAM(stream)))

static CUresult allocate_from_pool(cuMemAllocFromPoolAsync_type *real, CUdeviceptr *out, size_t size, CUmemoryPool pool,
                                   CUstream stream) {
  enum reason reason = REASON_UNSUPPORTED;
  CUresult result = CUDA_SUCCESS;
  if (pool && guard(out, (struct request){.size = size, .stream = stream, .pool = pool}, &reason)) return result;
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

CUresult cuMemAddressReserve(CUdeviceptr *out, size_t size, size_t alignment, CUdeviceptr hint,
                             unsigned long long flags) {
  CUresult result = CUDA_SUCCESS;
  WITH_MEMORY(result, REAL(cuMemAddressReserve)(out, size, alignment, hint, flags));
  return result;
}

#define DEFINE_UNGUARDED_MEMORY(symbol, since, n, reason) \
  CUresult symbol(WORDS_##n) { return unguarded(REAL(symbol)(PASS_##n), 1, reason); }
UNGUARDED_MEMORY(DEFINE_UNGUARDED_MEMORY)

#define DEFINE_OTHER_MEMORY(symbol, since, n)    \
  CUresult symbol(WORDS_##n) {                   \
    CUresult result = CUDA_SUCCESS;              \
    WITH_MEMORY(result, REAL(symbol)(PASS_##n)); \
    return record_result(result);                \
  }
OTHER_MEMORY(DEFINE_OTHER_MEMORY)

// A program may size its next allocation by the answer, or compare two answers to look for a leak. So the guard takes
// what it needs for itself before the first, and freed slots count as free: it gives them back when they are needed.
CUresult cuMemGetInfo_v2(size_t *available, size_t *total) {
  lock();
  const struct context *context = process_context(NULL);
  const size_t freed = context ? process_heap()->freed_bytes[context->device] : 0;
  unlock();
  const CUresult result = REAL(cuMemGetInfo_v2)(available, total);
  if (result == CUDA_SUCCESS && available) *available += freed;
  return record_result(result);
}

#include "stream.h"

#include "context.h"
#include "driver.h"
#include "heap.h"
#include "queued.h"
#include "record.h"

uintptr_t stream_identity(CUstream stream) {
  // Odd numbers above 1 are no stream's address.
  static atomic_uintptr_t threads = 1;
  static _Thread_local uintptr_t own;
  if (stream != CU_STREAM_PER_THREAD) return (uintptr_t)stream;
  if (!own) own = threads += 2;
  return own;
}

// Where the program's work has gone.
static struct {
  atomic_uintptr_t stream;  // the identity of the first
  _Atomic(struct context *) context;
  atomic_bool scattered;  // some went to another stream or context, or the first is gone
  _Atomic uint64_t calls;
} work;

void stream_gets_work(CUstream stream) {
  struct context *context = context_current();
  if (!context) return;
  record()->worked = true;
  work.calls++;

  const uintptr_t identity = stream_identity(stream);
  uintptr_t first = 0;
  struct context *first_context = NULL;
  if (!atomic_compare_exchange_strong(&work.context, &first_context, context) && first_context != context) {
    work.scattered = true;
  }
  if (!atomic_compare_exchange_strong(&work.stream, &first, identity) && first != identity) {
    work.scattered = true;
    record()->several_streams = true;
  }
  if (work.scattered && queued_outstanding()) heap_finish_queued();
}

uint64_t stream_work_so_far(void) { return work.calls; }

CUstream stream_only(const struct context *context) {
  const uintptr_t identity = work.stream;
  if (work.scattered || context != work.context) return NULL;
  if (identity == stream_identity(CU_STREAM_PER_THREAD)) return CU_STREAM_PER_THREAD;
  const bool other_threads = identity % 2 == 1 && identity > 1;
  return other_threads ? NULL : (CUstream)identity;
}

void stream_destroyed(CUstream stream) {
  if (stream_identity(stream) != work.stream) return;
  work.scattered = true;
  heap_finish_queued();  // Another thread may have chosen this stream already, and has yet to launch in it.
}

void stream_context_ended(const struct context *context) {
  if (context == work.context) work.scattered = true;
}

// The driver refuses a copy that leaves its allocation, but would take a slot's padding for part of it.
static bool fits(CUdeviceptr start, size_t size) {
  struct range range;
  return size == 0 || !heap_describe(start, &range) || (range.size > 0 && size <= range.start + range.size - start);
}

#define COPY (fits(a1, a3) && fits(a2, a3))
#define PEER_COPY (fits(a1, a5) && fits(a3, a5))
#define SET(width) fits(a1, a3 *(width))
#define ANY true

#define DEFINE_WORK(symbol, n, stream, valid)                                          \
  CUresult symbol(WORDS_##n) {                                                         \
    stream_gets_work(stream);                                                          \
    return (valid) ? record_result(REAL(symbol)(PASS_##n)) : CUDA_ERROR_INVALID_VALUE; \
  }

#define DEFINE_DEFAULT_STREAM_WORK(symbol, since, n, valid) \
  DEFINE_WORK(symbol, n, CU_STREAM_LEGACY, valid)           \
  DEFINE_WORK(symbol##_ptds, n, CU_STREAM_PER_THREAD, valid)
DEFAULT_STREAM_WORK(DEFINE_DEFAULT_STREAM_WORK)

#define DEFINE_STREAM_WORK(symbol, since, n, stream, valid)                       \
  DEFINE_WORK(symbol, n, (stream) ? (CUstream)(stream) : CU_STREAM_LEGACY, valid) \
  DEFINE_WORK(symbol##_ptsz, n, (stream) ? (CUstream)(stream) : CU_STREAM_PER_THREAD, valid)
STREAM_WORK(DEFINE_STREAM_WORK)

// Once the program has waited for a stream-ordered free, a use of that memory should fault.
static CUresult waited(CUresult result) {
  if (result == CUDA_SUCCESS) heap_collect();
  return record_result(result);
}

#define DEFINE_WAIT(symbol, since, n) \
  CUresult symbol(WORDS_##n) { return waited(REAL(symbol)(PASS_##n)); }
WAITS(DEFINE_WAIT)

CUresult cuCtxSynchronize(void) { return waited(REAL(cuCtxSynchronize)()); }

DEFINE_TWINS(cuStreamSynchronize, (CUstream stream), waited(real(stream)))
DEFINE_TWINS(cuStreamQuery, (CUstream stream), waited(real(stream)))

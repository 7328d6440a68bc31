#include "work.h"

#include "delays.h"
#include "driver.h"
#include "launches.h"
#include "lock.h"
#include "process.h"
#include "shared_memory.h"

// Tells cordon whether one connection to the device was enough.
static void count_streams(CUstream handle) {
  static uintptr_t first;
  struct record *seen = record();
  if (!seen->worked) first = stream_identity(handle);
  seen->worked = true;
  if (stream_identity(handle) != first) seen->several_streams = true;
}

// Work for such a stream goes into a graph, and doesn't run now.
static bool is_captured(CUstream handle) {
  int status = 0;
  return capturing() && (REAL(cuStreamIsCapturing)(handle, &status) != CUDA_SUCCESS || status != 0);
}

static void prepare(const struct stream *stream, const struct launch *launch) {
  if (launch->overlaps || !context_enter(stream->context->handle)) return;
  heap_blank_freed(process_heap(), stream);
  shared_memory_fill(stream, launch->kernel, launch->dimensions.shared_bytes);
  context_leave();
}

struct stream *work_begin(CUstream handle, const struct launch *launch) {
  if (handle != CU_STREAM_LEGACY) launches_add_asynchronous();
  lock();
  struct context *context = process_context(handle);
  if (context) count_streams(handle);
  struct stream *stream = context && !is_captured(handle) ? streams_begin(context, handle) : NULL;
  if (stream && launch) prepare(stream, launch);
  unlock();
  return stream;
}

void work_end(struct stream *stream) {
  if (!stream) return;
  lock();
  streams_end(stream);
  unlock();
}

struct wait wait_begin(CUcontext context, CUstream stream) {
  lock();
  const struct wait wait = {context, stream, streams_now()};
  unlock();
  delays_begin_wait();
  return wait;
}

// Once the program has waited for a stream-ordered free, a use of that memory should fault.
CUresult wait_end(struct wait wait, CUresult result) {
  delays_end();
  if (result != CUDA_SUCCESS) return record_result(result);
  lock();
  struct heap *heap = process_heap();
  streams_waited(context_find(wait.context), wait.stream, wait.began);
  if (!TAILQ_EMPTY(&heap->freed)) {
    streams_poll();
    heap_tidy(heap);
  }
  unlock();
  return result;
}

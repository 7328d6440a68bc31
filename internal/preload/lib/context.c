#include "context.h"

#include "driver.h"
#include "record.h"

static struct {
  struct context entries[CONTEXT_LIMIT];
  int used;
  uint64_t fills;
} known;

CUcontext context_handle_of(CUstream stream) {
  CUcontext handle = NULL;
  const bool is_default = (uintptr_t)stream <= (uintptr_t)CU_STREAM_PER_THREAD;
  if (!is_default && REAL(cuStreamGetCtx)(stream, &handle) == CUDA_SUCCESS) return handle;
  return REAL(cuCtxGetCurrent)(&handle) == CUDA_SUCCESS ? handle : NULL;
}

static struct context *entry_of(CUcontext handle) {
  for (int i = 0; i < known.used; i++) {
    if (known.entries[i].handle == handle) return &known.entries[i];
  }
  return NULL;
}

struct context *context_find(CUcontext handle) { return handle ? entry_of(handle) : NULL; }

struct context *context_add(CUcontext handle) {
  struct context *entry = entry_of(NULL);
  if (!entry && known.used < CONTEXT_LIMIT) entry = &known.entries[known.used++];
  if (!entry || !context_enter(handle)) return NULL;
  struct context context = {.handle = handle};
  const bool works = REAL(cuCtxGetDevice)(&context.device) == CUDA_SUCCESS && context.device < DEVICE_LIMIT &&
                     REAL(cuStreamCreate)(&context.stream, CU_STREAM_NON_BLOCKING) == CUDA_SUCCESS;
  if (works) REAL(cuEventCreate)(&context.filled, CU_EVENT_DISABLE_TIMING);
  context_leave();
  if (!works) return NULL;
  *entry = context;
  return entry;
}

void context_forget(struct context *context) { *context = (struct context){0}; }

struct context *context_after(const struct context *context) {
  for (ptrdiff_t i = context ? context - known.entries + 1 : 0; i < known.used; i++) {
    if (known.entries[i].handle) return &known.entries[i];
  }
  return NULL;
}

bool context_enter(CUcontext handle) { return REAL(cuCtxPushCurrent_v2)(handle) == CUDA_SUCCESS; }

void context_leave(void) {
  CUcontext left = NULL;
  REAL(cuCtxPopCurrent_v2)(&left);
}

CUresult context_fault(const struct context *context) {
  const CUresult result = REAL(cuStreamQuery)(context->stream);
  return is_fatal_error(result) ? result : CUDA_SUCCESS;
}

void context_filling(struct context *context) { context->latest_fill = ++known.fills; }

static CUresult await_fill(struct context *context, CUstream stream) {
  if (context->recorded_fill != context->latest_fill) {
    const CUresult result = REAL(cuEventRecord)(context->filled, context->stream);
    if (result != CUDA_SUCCESS) return result;
    context->recorded_fill = context->latest_fill;
  } else if (REAL(cuEventQuery)(context->filled) == CUDA_SUCCESS) {
    context->latest_fill = 0;
    return CUDA_SUCCESS;
  }
  return REAL(cuStreamWaitEvent)(stream, context->filled, 0);
}

void context_await_fills(CUstream stream, uint64_t *awaited) {
  for (struct context *context = NULL; *awaited < known.fills && (context = context_after(context));) {
    if (context->latest_fill <= *awaited || await_fill(context, stream) == CUDA_SUCCESS) continue;
    REAL(cuStreamSynchronize)(context->stream);  // No fill may come after the program's own write.
    context->latest_fill = 0;
  }
  *awaited = known.fills;
}

void context_after_fork(void) { known = (__typeof__(known)){0}; }

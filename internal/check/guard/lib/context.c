#include "context.h"

#include <pthread.h>

#include "driver.h"
#include "process.h"
#include "record.h"

// The lock is never held while the GPU is waited for: every launch takes it.
static struct {
  pthread_mutex_t lock;
  struct context entries[CONTEXT_LIMIT];
  int used;
} known = {.lock = PTHREAD_MUTEX_INITIALIZER};

static struct context *entry_of(CUcontext handle) {
  for (int i = 0; i < known.used; i++) {
    if (known.entries[i].handle == handle) return &known.entries[i];
  }
  return NULL;
}

static struct context *add(CUcontext handle, CUdevice device) {
  pthread_mutex_lock(&known.lock);
  struct context *context = entry_of(handle);
  if (!context) {
    context = entry_of(NULL);
    if (!context && known.used < CONTEXT_LIMIT) context = &known.entries[known.used++];
    if (context) *context = (struct context){.handle = handle, .device = device};
  }
  pthread_mutex_unlock(&known.lock);
  return context;
}

struct context *context_find(CUcontext handle) {
  pthread_mutex_lock(&known.lock);
  struct context *context = handle ? entry_of(handle) : NULL;
  pthread_mutex_unlock(&known.lock);
  return context;
}

struct context *context_current(void) {
  CUcontext handle = NULL;
  if (REAL(cuCtxGetCurrent)(&handle) != CUDA_SUCCESS || !handle) return NULL;
  struct context *context = context_find(handle);
  if (context) return context;

  CUdevice device = 0;
  if (REAL(cuCtxGetDevice)(&device) != CUDA_SUCCESS || device >= DEVICE_LIMIT) return NULL;
  process_uses_gpu();
  return add(handle, device);
}

void context_forget(struct context *context) {
  pthread_mutex_lock(&known.lock);
  context->handle = NULL;
  pthread_mutex_unlock(&known.lock);
}

CUresult context_wait(uint64_t devices) {
  CUcontext handles[CONTEXT_LIMIT];
  int count = 0;
  pthread_mutex_lock(&known.lock);
  for (int i = 0; i < known.used; i++) {
    const struct context *context = &known.entries[i];
    if (context->handle && (devices >> context->device & 1)) handles[count++] = context->handle;
  }
  pthread_mutex_unlock(&known.lock);

  CUresult first = CUDA_SUCCESS;
  for (int i = 0; i < count; i++) {
    if (!context_enter(handles[i])) continue;
    const CUresult result = REAL(cuCtxSynchronize)();
    if (!is_fault(first) && result != CUDA_SUCCESS) first = result;
    context_leave();
  }
  return first;
}

bool context_enter(CUcontext handle) { return REAL(cuCtxPushCurrent_v2)(handle) == CUDA_SUCCESS; }

void context_leave(void) {
  CUcontext left = NULL;
  REAL(cuCtxPopCurrent_v2)(&left);
}

void context_after_fork(void) { known = (__typeof__(known)){.lock = PTHREAD_MUTEX_INITIALIZER}; }

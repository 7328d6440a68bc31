#include "lock.h"

#include <pthread.h>
#include <stdatomic.h>

#include "driver.h"

// A program captures one stream at a time in each thread, if that.
enum { CAPTURE_LIMIT = 256 };

static struct {
  pthread_mutex_t mutex;
  bool relaxed;  // the holder's capture mode has been changed,
  int mode;      // from this one
  pthread_rwlock_t capture_gate;
  struct capture {
    CUcontext context;
    uintptr_t stream;  // on which it began
  } captures[CAPTURE_LIMIT];
  atomic_int capture_count;
} state = {.mutex = PTHREAD_MUTEX_INITIALIZER, .capture_gate = PTHREAD_RWLOCK_INITIALIZER};

void lock(void) {
  pthread_mutex_lock(&state.mutex);
  state.mode = CU_STREAM_CAPTURE_MODE_RELAXED;
  state.relaxed = capturing() && REAL(cuThreadExchangeStreamCaptureMode)(&state.mode) == CUDA_SUCCESS;
}

void unlock(void) {
  if (state.relaxed) REAL(cuThreadExchangeStreamCaptureMode)(&state.mode);
  pthread_mutex_unlock(&state.mutex);
}

bool capturing(void) { return state.capture_count > 0; }

void hold_off_captures(void) { pthread_rwlock_rdlock(&state.capture_gate); }

void allow_captures(void) { pthread_rwlock_unlock(&state.capture_gate); }

void capture_begins(CUcontext context, uintptr_t stream) {
  pthread_rwlock_wrlock(&state.capture_gate);
  lock();
  if (state.capture_count < CAPTURE_LIMIT) state.captures[state.capture_count++] = (struct capture){context, stream};
  unlock();
  pthread_rwlock_unlock(&state.capture_gate);
}

void capture_ended(uintptr_t stream) {
  lock();
  for (int i = 0; i < state.capture_count; i++) {
    if (state.captures[i].stream != stream) continue;
    state.captures[i] = state.captures[--state.capture_count];
    break;
  }
  unlock();
}

void captures_end_with(CUcontext context) {
  lock();
  for (int i = state.capture_count; i-- > 0;) {
    if (state.captures[i].context == context) state.captures[i] = state.captures[--state.capture_count];
  }
  unlock();
}

void lock_after_fork(void) {
  state = (__typeof__(state)){.mutex = PTHREAD_MUTEX_INITIALIZER, .capture_gate = PTHREAD_RWLOCK_INITIALIZER};
}

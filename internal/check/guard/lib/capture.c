#include "capture.h"

#include <pthread.h>

#include "driver.h"
#include "heap.h"
#include "stream.h"

// A program captures one stream at a time in each thread, if that.
enum { CAPTURE_LIMIT = 256 };

static struct {
  pthread_rwlock_t lock;
  uintptr_t origins[CAPTURE_LIMIT];  // the streams on which captures began
  int count;
} captures = {.lock = PTHREAD_RWLOCK_INITIALIZER};

bool capture_hold(void) {
  pthread_rwlock_rdlock(&captures.lock);
  return captures.count > 0;
}

void capture_release(void) { pthread_rwlock_unlock(&captures.lock); }

bool capture_includes(CUstream stream) {
  int status = 0;
  return REAL(cuStreamIsCapturing)(stream, &status) != CUDA_SUCCESS || status != 0;
}

static void add(CUstream stream) {
  pthread_rwlock_wrlock(&captures.lock);
  if (captures.count < CAPTURE_LIMIT) captures.origins[captures.count++] = stream_identity(stream);
  pthread_rwlock_unlock(&captures.lock);
  heap_finish_queued();  // Once the capture has begun, nobody may wait.
}

static void drop(CUstream stream) {
  const bool any = capture_hold();
  capture_release();
  if (!any) return;
  pthread_rwlock_wrlock(&captures.lock);
  for (int i = 0; i < captures.count; i++) {
    if (captures.origins[i] == stream_identity(stream)) {
      captures.origins[i] = captures.origins[--captures.count];
      break;
    }
  }
  pthread_rwlock_unlock(&captures.lock);
}

static CUresult began(CUstream stream, CUresult result) {
  if (result != CUDA_SUCCESS) drop(stream);
  return result;
}

// Some errors end a capture and others don't, so the driver is asked.
static CUresult ended(CUstream stream, CUresult result) {
  int status = 0;
  REAL(cuStreamIsCapturing)(stream, &status);
  if (status == 0) drop(stream);
  return result;
}

DEFINE_TWINS(cuStreamBeginCapture_v2, (CUstream stream, int mode),
             (add(STREAM(stream)), began(STREAM(stream), real(stream, mode))))

DEFINE_TWINS(cuStreamBeginCaptureToGraph, (CUstream stream, WORDS_5),
             (add(STREAM(stream)), began(STREAM(stream), real(stream, PASS_5))))

DEFINE_TWINS(cuStreamEndCapture, (CUstream stream, void *graph), ended(STREAM(stream), real(stream, graph)))

CUresult cuStreamDestroy_v2(CUstream stream) {
  stream_destroyed(stream);
  const CUresult result = REAL(cuStreamDestroy_v2)(stream);
  if (result == CUDA_SUCCESS) drop(stream);
  return result;
}

void capture_after_fork(void) { captures = (__typeof__(captures)){.lock = PTHREAD_RWLOCK_INITIALIZER}; }

// The hooks that begin and end the capture of a stream into a graph.
#include "hooks.h"
#include "lock.h"
#include "streams.h"

static void begins(CUstream stream) { capture_begins(context_handle_of(stream), stream_identity(stream)); }

static CUresult began(CUstream stream, CUresult result) {
  if (result != CUDA_SUCCESS) capture_ended(stream_identity(stream));
  return result;
}

// Some errors end a capture and others don't, so the driver is asked.
static CUresult ended(CUstream stream, CUresult result) {
  int status = 0;
  REAL(cuStreamIsCapturing)(stream, &status);
  if (status == 0) capture_ended(stream_identity(stream));
  return result;
}

DEFINE_TWINS(cuStreamBeginCapture_v2, (CUstream stream, int mode),
             (begins(STREAM(stream)), began(STREAM(stream), real(stream, mode))))

DEFINE_TWINS(cuStreamBeginCaptureToGraph, (CUstream stream, WORDS_5),
             (begins(STREAM(stream)), began(STREAM(stream), real(stream, PASS_5))))

DEFINE_TWINS(cuStreamBeginCaptureToCig, (CUstream stream, WORDS_1),
             (begins(STREAM(stream)), began(STREAM(stream), real(stream, PASS_1))))

DEFINE_TWINS(cuStreamEndCapture, (CUstream stream, void *graph), ended(STREAM(stream), real(stream, graph)))

DEFINE_TWINS(cuStreamEndCaptureToCig, (CUstream stream), ended(STREAM(stream), real(stream)))

CUresult cuStreamDestroy_v2(CUstream stream) {
  lock();
  streams_destroying(stream);
  unlock();
  const CUresult result = REAL(cuStreamDestroy_v2)(stream);
  if (result == CUDA_SUCCESS) capture_ended(stream_identity(stream));
  return result;
}

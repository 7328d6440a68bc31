// The hooks that launch kernels and graphs.
#include "driver.h"
#include "heap.h"
#include "memory.h"
#include "settings.h"
#include "stream.h"

// A launch takes either kind of handle. Drivers before CUDA 12.3 give no names.
static const char *name_of(CUfunction kernel) {
  const char *name = NULL;
  if (!kernel) return NULL;
  if (REAL(cuFuncGetName)(&name, kernel) == CUDA_SUCCESS) return name;
  return REAL(cuKernelGetName)(&name, kernel) == CUDA_SUCCESS ? name : NULL;
}

// Returns the kernel's name if it will be needed after a fault, when the driver no longer tells.
static const char *before_launch(CUfunction kernel, CUstream stream) {
  stream_gets_work(stream);
  if (!settings()->each_launch) return NULL;
  heap_check(EVERY_DEVICE, NULL);  // What went wrong before is not this kernel's doing.
  return name_of(kernel);
}

// Whether the program then looks at a failure can't be seen from here: the CUDA runtime keeps it for cudaGetLastError.
static CUresult after_launch(CUfunction kernel, const char *name, CUresult result) {
  if (is_fault(result)) {
    record_fault(TRIP_FAULT, result, name);
  } else if (result != CUDA_SUCCESS) {
    if (context_current()) record_failed_launch(result, name_of(kernel));
  } else if (settings()->each_launch) {
    heap_check(EVERY_DEVICE, name);
  }
  return result;
}

#define DEFINE_LAUNCH(symbol, default_stream, parameters, arguments, kernel, stream) \
  CUresult symbol parameters {                                                       \
    CUstream fallback = default_stream;                                              \
    const char *name = before_launch((CUfunction)(kernel), STREAM(stream));          \
    CUresult result = CUDA_SUCCESS;                                                  \
    WITH_MEMORY(result, REAL(symbol) arguments);                                     \
    return after_launch((CUfunction)(kernel), name, result);                         \
  }

#define DEFINE_LAUNCHES(symbol, ...)                   \
  DEFINE_LAUNCH(symbol, CU_STREAM_LEGACY, __VA_ARGS__) \
  DEFINE_LAUNCH(symbol##_ptsz, CU_STREAM_PER_THREAD, __VA_ARGS__)

DEFINE_LAUNCHES(cuLaunchKernel, (WORDS_11), (PASS_11), a1, a9)
DEFINE_LAUNCHES(cuLaunchCooperativeKernel, (WORDS_10), (PASS_10), a1, a9)
DEFINE_LAUNCHES(cuLaunchKernelEx, (const CUlaunchConfig *config, WORDS_3), (config, PASS_3), a1,
                config ? config->hStream : NULL)

// A graph counts as several streams, since the driver runs its branches side by side.
static CUresult launch_graph(__typeof__(&cuGraphLaunch) real, void *graph, CUstream stream) {
  record()->several_streams = true;
  before_launch(NULL, stream);
  CUresult result = CUDA_SUCCESS;
  WITH_MEMORY(result, real(graph, stream));
  return after_launch(NULL, NULL, result);
}

DEFINE_TWINS(cuGraphLaunch, (void *graph, CUstream stream), launch_graph(real, graph, STREAM(stream)))

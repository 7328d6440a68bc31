// The hooks that launch kernels and graphs.
#include "delays.h"
#include "hooks.h"
#include "launches.h"
#include "lock.h"
#include "process.h"
#include "settings.h"
#include "shared_memory.h"
#include "work.h"

// Returns the kernel's name if it will be needed after a fault, when the driver no longer tells.
static const char *before_launch(CUfunction kernel) {
  if (!settings()->each_launch) return NULL;
  process_check(EVERY_DEVICE, NULL);  // What went wrong before is not this kernel's doing.
  return kernel_name(kernel);
}

// Whether the program then looks at a failure can't be seen from here: the CUDA runtime keeps it for cudaGetLastError.
static CUresult after_launch(const struct launch *launch, const char *name, CUstream stream, CUresult result,
                             const void *caller) {
  CUfunction kernel = launch->kernel;
  if (result == CUDA_SUCCESS && kernel)
    launches_add(kernel, &launch->dimensions, launch->arguments, capturing(), caller);
  if (is_fatal_error(result)) return record_launch_result(result, name);
  if (result != CUDA_SUCCESS) {
    if (context_handle_of(stream)) record_failed_launch(result, kernel_name(kernel));
  } else if (settings()->each_launch) {
    process_check(EVERY_DEVICE, name);
  }
  return result;
}

#define DEFINE_LAUNCH(symbol, default_stream, parameters, arguments, description, named_stream)    \
  CUresult symbol parameters {                                                                     \
    CUstream fallback = default_stream;                                                            \
    const struct launch launch = description;                                                      \
    const char *name = before_launch(launch.kernel);                                               \
    CUresult result = CUDA_SUCCESS;                                                                \
    delays_begin_launch(#symbol, STREAM(named_stream), launch.kernel);                             \
    do {                                                                                           \
      struct stream *busy = work_begin(STREAM(named_stream), &launch);                             \
      result = REAL(symbol) arguments;                                                             \
      work_end(busy);                                                                              \
    } while (process_gave_back(result));                                                           \
    delays_end();                                                                                  \
    return after_launch(&launch, name, STREAM(named_stream), result, __builtin_return_address(0)); \
  }

#define DEFINE_LAUNCHES(symbol, ...)                   \
  DEFINE_LAUNCH(symbol, CU_STREAM_LEGACY, __VA_ARGS__) \
  DEFINE_LAUNCH(symbol##_ptsz, CU_STREAM_PER_THREAD, __VA_ARGS__)

static struct launch of_kernel(WORDS_8, word arguments) {
  return (struct launch){(CUfunction)a1, {{a2, a3, a4}, {a5, a6, a7}, a8}, .arguments = (void **)arguments};
}

static struct launch of_config(word kernel, const CUlaunchConfig *config, word arguments) {
  struct launch launch = {.kernel = (CUfunction)kernel, .arguments = (void **)arguments};
  if (config) launch.dimensions = config->dimensions;
  for (unsigned i = 0; config && config->attrs && i < config->numAttrs; i++) {
    const CUlaunchAttribute *attribute = &config->attrs[i];
    if (attribute->id == CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION) launch.overlaps = attribute->value.flag;
  }
  return launch;
}

// A graph counts as several streams, since the driver runs its branches side by side.
static struct launch of_graph(void) {
  record()->several_streams = true;
  launches_add_graph();
  return (struct launch){0};
}

DEFINE_LAUNCHES(cuLaunchKernel, (WORDS_11), (PASS_11), of_kernel(PASS_8, a10), a9)
DEFINE_LAUNCHES(cuLaunchCooperativeKernel, (WORDS_10), (PASS_10), of_kernel(PASS_8, a10), a9)
DEFINE_LAUNCHES(cuLaunchKernelEx, (const CUlaunchConfig *config, WORDS_3), (config, PASS_3), of_config(a1, config, a2),
                config ? config->hStream : NULL)
DEFINE_LAUNCHES(cuGraphLaunch, (void *graph, CUstream stream), (graph, stream), of_graph(), stream)

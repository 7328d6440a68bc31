// The hooks that load code, and those that hand out its kernels.
#include <errno.h>

#include "hooks.h"
#include "images.h"
#include "launch_log.h"
#include "launches.h"
#include "process.h"

// The last column of LOADS in calls.h.
#define FROM_MEMORY image_in_memory((void *)a2, __builtin_return_address(0))
#define FROM_FILE image_in_file((char *)a2)

#define DEFINE_LOAD(symbol, since, n, image)                                          \
  CUresult symbol(WORDS_##n) {                                                        \
    CUresult result = CUDA_SUCCESS;                                                   \
    WITH_MEMORY(result, REAL(symbol)(PASS_##n));                                      \
    const int saved = errno;                                                          \
    if (result == CUDA_SUCCESS && launch_log()) launches_loaded(*(void **)a1, image); \
    errno = saved;                                                                    \
    return record_result(result);                                                     \
  }
LOADS(DEFINE_LOAD)

CUresult cuLibraryGetModule(void **out, void *library) {
  const CUresult result = REAL(cuLibraryGetModule)(out, library);
  if (result == CUDA_SUCCESS) launches_derived(*out, library, NULL, false);
  return result;
}

CUresult cuModuleGetFunction(CUfunction *out, void *module, const char *name) {
  const CUresult result = REAL(cuModuleGetFunction)(out, module, name);
  if (result == CUDA_SUCCESS) launches_derived(*out, module, name, false);
  return result;
}

CUresult cuLibraryGetKernel(CUfunction *out, void *library, const char *name) {
  const CUresult result = REAL(cuLibraryGetKernel)(out, library, name);
  if (result == CUDA_SUCCESS) launches_derived(*out, library, name, true);
  return result;
}

CUresult cuKernelGetFunction(CUfunction *out, CUfunction kernel) {
  const CUresult result = REAL(cuKernelGetFunction)(out, kernel);
  if (result == CUDA_SUCCESS) launches_derived(*out, kernel, NULL, false);
  return result;
}

// The driver fills in as many of the places as there are kernels.
static void enumerated(CUfunction *kernels, unsigned places, void *module, bool portable) {
  unsigned count = 0;
  if (!launch_log()) return;
  (portable ? REAL(cuLibraryGetKernelCount) : REAL(cuModuleGetFunctionCount))(&count, module);
  for (unsigned i = 0; i < count && i < places; i++) {
    const char *name = NULL;
    (portable ? REAL(cuKernelGetName) : REAL(cuFuncGetName))(&name, kernels[i]);
    launches_derived(kernels[i], module, name, portable);
  }
}

CUresult cuModuleEnumerateFunctions(CUfunction *out, unsigned places, void *module) {
  const CUresult result = REAL(cuModuleEnumerateFunctions)(out, places, module);
  if (result == CUDA_SUCCESS) enumerated(out, places, module, false);
  return result;
}

CUresult cuLibraryEnumerateKernels(CUfunction *out, unsigned places, void *library) {
  const CUresult result = REAL(cuLibraryEnumerateKernels)(out, places, library);
  if (result == CUDA_SUCCESS) enumerated(out, places, library, true);
  return result;
}

#include "loading.h"

#include <stdatomic.h>

#include "driver.h"

enum {
  // A larger module is a library's, and would take long to load.
  KERNEL_LIMIT = 256,
  // So many modules are remembered. To load one again only costs time.
  MODULE_LIMIT = 509,
};

static void *module_of(CUfunction kernel) {
  void *module = NULL;
  if (REAL(cuFuncGetModule)(&module, kernel) == CUDA_SUCCESS) return module;
  if (REAL(cuKernelGetFunction)(&kernel, kernel) != CUDA_SUCCESS) return NULL;
  return REAL(cuFuncGetModule)(&module, kernel) == CUDA_SUCCESS ? module : NULL;
}

void load_neighbours(CUfunction kernel) {
  static _Atomic(void *) loaded[MODULE_LIMIT];
  void *module = module_of(kernel);
  if (!module || atomic_exchange(&loaded[(uintptr_t)module % MODULE_LIMIT], module) == module) return;
  CUfunction kernels[KERNEL_LIMIT];
  unsigned count = 0;
  if (REAL(cuModuleGetFunctionCount)(&count, module) != CUDA_SUCCESS || count > KERNEL_LIMIT) return;
  if (REAL(cuModuleEnumerateFunctions)(kernels, count, module) != CUDA_SUCCESS) return;
  for (unsigned i = 0; i < count; i++) REAL(cuFuncLoad)(kernels[i]);
}

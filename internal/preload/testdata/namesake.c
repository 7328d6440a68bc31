// A library that keeps the driver's functions in variables of their own names, as some loaders do.
#include <dlfcn.h>
#include <stddef.h>

int (*cuMemAlloc_v2)(void *out, size_t size);
int (*cuCtxSynchronize)(void);

// One is reached by its name, and the other through a table.
static void *volatile table[] = {&cuCtxSynchronize};

int allocate(void *out, size_t size) {
  void *driver = dlopen("libcuda.so.1", RTLD_LAZY);
  cuMemAlloc_v2 = dlsym(driver, "cuMemAlloc_v2");
  *(void **)table[0] = dlsym(driver, "cuCtxSynchronize");
  return cuMemAlloc_v2(out, size) || cuCtxSynchronize();
}

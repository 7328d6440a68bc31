// Another preloaded library, which wraps two functions in the usual way.
#define _GNU_SOURCE 1
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/types.h>

int cuMemAlloc_v2(void *out, size_t size) {
  int (*next)(void *, size_t) = dlsym(RTLD_NEXT, "cuMemAlloc_v2");
  printf("the neighbour saw %zu bytes\n", size);
  return next(out, size);
}

// If dlsym took the guard for its caller, a neighbour that comes after the guard would find itself.
pid_t getppid(void) {
  pid_t (*next)(void) = dlsym(RTLD_NEXT, "getppid");
  if (next == getppid) abort();
  puts("the neighbour found the next getppid");
  return next();
}

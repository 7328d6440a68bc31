#include "libc.h"

#include <dlfcn.h>
#include <stdatomic.h>

#ifdef __x86_64__
#define DLSYM_VERSION "GLIBC_2.2.5"
#else
#define DLSYM_VERSION "GLIBC_2.17"
#endif

EARLY dlsym_function libc_dlsym(void) {
  static _Atomic(dlsym_function) real;
  if (!real) real = (dlsym_function)dlvsym(RTLD_NEXT, "dlsym", DLSYM_VERSION);
  return real;
}

EARLY dlopen_function libc_dlopen(void) {
  static _Atomic(dlopen_function) real;
  if (!real) real = (dlopen_function)libc_dlsym()(RTLD_NEXT, "dlopen");
  return real;
}

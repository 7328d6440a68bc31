// The guard's dlsym, which is how a statically linked CUDA runtime, ctypes and most libraries reach the driver.
#pragma once

typedef void *(*dlsym_function)(void *handle, const char *name);

// Returns the C library's own dlsym.
dlsym_function libc_dlsym(void);

// The C library's own functions, where the guard has some of the same name.
#pragma once

// A sanitizer calls dlsym as it starts, before instrumented code can run, and before any constructor.
#define EARLY __attribute__((no_sanitize("address", "thread", "undefined")))

typedef void *(*dlsym_function)(void *handle, const char *name);
typedef void *(*dlopen_function)(const char *path, int flags);

dlsym_function libc_dlsym(void);
dlopen_function libc_dlopen(void);

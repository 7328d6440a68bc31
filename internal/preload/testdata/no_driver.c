// A program with no driver, which asks whether there is one.
#define _GNU_SOURCE 1
#include <dlfcn.h>
#include <stddef.h>

int main(void) { return dlsym(RTLD_DEFAULT, "cuMemAlloc_v2") != NULL || dlerror() == NULL; }

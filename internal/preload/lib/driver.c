#include "driver.h"

#include <dlfcn.h>
#include <stdatomic.h>
#include <stdbool.h>

#include "libc.h"

static const char *const symbols[CALL_COUNT] = {
#define HOOK(symbol, since, parameters) #symbol,
#define NAME(symbol, parameters) #symbol,
    EVERY_HOOK UNHOOKED(NAME)};

static _Atomic(function) functions[CALL_COUNT];
static atomic_bool found;

// Looks every function up at once, before the guard takes any lock. A library's constructor may call a hook while it
// holds the loader's lock, so nobody may wait for the loader with a lock of the guard's. For the same reason threads
// that arrive together each do the work, and none waits for another.
static void find_all(void) {
  void *driver = libc_dlopen()("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
  if (driver) {
    for (int call = 0; call < CALL_COUNT; call++) functions[call] = (function)libc_dlsym()(driver, symbols[call]);
    found = true;
  }
  dlerror();  // Our failures are not the program's.
}

function driver_find(enum call call) {
  if (!found) find_all();
  return functions[call];
}

static CUresult missing(void) { return CUDA_ERROR_NOT_FOUND; }

function driver_function(enum call call) {
  function real = driver_find(call);
  return real ? real : (function)missing;
}

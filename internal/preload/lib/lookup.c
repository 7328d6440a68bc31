#include "lookup.h"

#include <dlfcn.h>
#include <stdbool.h>
#include <string.h>

#include "hooks.h"
#include "libc.h"

// UCX hooks the driver too, by moving a function's first 12 bytes elsewhere, and knows only a few instructions. So each
// entry point begins with some that it knows and that change nothing, whatever the compiler makes of the hook.
#ifdef __x86_64__
#define JUMP_TO "mov $0, %eax; mov $0, %eax; mov $0, %eax; jmp "
#else
#define JUMP_TO "hint 34; b " /* bti c */
#endif

// clang-format off
#define HOOK(symbol, since, parameters) \
  void entry_##symbol(void) __attribute__((visibility("hidden"))); \
  __asm__(".pushsection .text; .p2align 4\n" \
          ".globl " #symbol ", entry_" #symbol "; .hidden entry_" #symbol "; .type " #symbol ", %function\n" \
          #symbol ": entry_" #symbol ": " JUMP_TO "hook_" #symbol "\n" \
          ".size " #symbol ", . - " #symbol "; .popsection");
EVERY_HOOK
#undef HOOK
// clang-format on

static const struct hook {
  const char *symbol;
  int since;
  function ours;
} hooks[] = {
#define HOOK(symbol, since, parameters) {#symbol, since, entry_##symbol},
    EVERY_HOOK
#undef HOOK
};

enum {
  HOOK_COUNT = sizeof hooks / sizeof *hooks,
  // No twin is older than CUDA 7.0, which brought per-thread default streams.
  TWINS_SINCE = 7000,
};

static int find_hook(const char *symbol) {
  for (int call = 0; call < HOOK_COUNT; call++) {
    if (strcmp(hooks[call].symbol, symbol) == 0) return call;
  }
  return -1;
}

void *lookup_hook(const char *symbol) {
  const int call = find_hook(symbol);
  return call < 0 ? NULL : (void *)hooks[call].ours;
}

void *lookup_symbol(void *handle, const char *symbol) {
  const int call = find_hook(symbol);
  void *ours = (void *)hooks[call].ours;
  void *real = (void *)driver_find(call);
  void *found = libc_dlsym()(handle, symbol);
  // A program that asks whether a function exists must not find a hook with no driver behind it.
  if (found == ours && !real) {
    void *volatile next = libc_dlsym()(RTLD_NEXT, symbol);  // As a tail call it would search from the program.
    return next;
  }
  return found && found == real ? ours : found;
}

// Asks the driver for the version of a function that a hook was written for.
static void *written_for(const struct hook *hook, const char *name) {
  const bool twin = strstr(hook->symbol, "_pt") != NULL;
  const int version = twin && hook->since < TWINS_SINCE ? TWINS_SINCE : hook->since;
  const uint64_t flags = twin ? CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM : CU_GET_PROC_ADDRESS_LEGACY_STREAM;
  void *found = NULL;
  return REAL(cuGetProcAddress)(name, &found, version, flags) == CUDA_SUCCESS ? found : NULL;
}

// Replaces what cuGetProcAddress found for a name, which has no suffix such as _v2. Addresses decide and names don't,
// so that a later version of a function, with other parameters, is left alone.
static CUresult swap_in_hook(CUresult result, const char *name, void **found) {
  if (result != CUDA_SUCCESS || !*found) return result;
  const size_t length = strlen(name);
  for (int call = 0; call < HOOK_COUNT; call++) {
    const struct hook *hook = &hooks[call];
    if (strncmp(hook->symbol, name, length) != 0 || (hook->symbol[length] && hook->symbol[length] != '_')) continue;
    void *real = (void *)driver_find(call);
    if (real && (*found == real || *found == written_for(hook, name))) {
      *found = (void *)hook->ours;
      break;
    }
  }
  return result;
}

CUresult cuGetProcAddress(const char *name, void **found, int version, uint64_t flags) {
  return swap_in_hook(REAL(cuGetProcAddress)(name, found, version, flags), name, found);
}

CUresult cuGetProcAddress_v2(const char *name, void **found, int version, uint64_t flags, int *status) {
  return swap_in_hook(REAL(cuGetProcAddress_v2)(name, found, version, flags, status), name, found);
}

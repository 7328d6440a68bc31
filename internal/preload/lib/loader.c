// The guard's dlsym and dlopen, by which a statically linked CUDA runtime, ctypes and most libraries reach the driver.
#include <dlfcn.h>
#include <stdbool.h>
#include <string.h>

#include "libc.h"
#include "lookup.h"
#include "namesakes.h"
#include "process.h"

// What these two find depends on who calls them, which they tell from the return address. So ours ask a route what to
// run, and jump there with the caller's return address in place. C has no way to promise such a jump.
#ifdef __x86_64__
#define ROUTE_AND_JUMP(route)             \
  "endbr64\n"                             \
  "push %rdi; .cfi_adjust_cfa_offset 8\n" \
  "push %rsi; .cfi_adjust_cfa_offset 8\n" \
  "push %rax; .cfi_adjust_cfa_offset 8\n" \
  "call " route                           \
  "\n"                                    \
  "pop %rsi; .cfi_adjust_cfa_offset -8\n" \
  "pop %rsi; .cfi_adjust_cfa_offset -8\n" \
  "pop %rdi; .cfi_adjust_cfa_offset -8\n" \
  "jmp *%rax\n"
#elif defined(__aarch64__)
#define ROUTE_AND_JUMP(route)                                               \
  "hint 34\n" /* bti c */                                                   \
  "stp x29, x30, [sp, -32]!; .cfi_def_cfa_offset 32; .cfi_offset 30, -24\n" \
  "stp x0, x1, [sp, 16]\n"                                                  \
  "bl " route                                                               \
  "\n"                                                                      \
  "mov x16, x0\n"                                                           \
  "ldp x0, x1, [sp, 16]\n"                                                  \
  "ldp x29, x30, [sp], 32; .cfi_def_cfa_offset 0; .cfi_restore 30\n"        \
  "br x16\n"
#else
#error "the guard runs on x86-64 and AArch64"
#endif

// clang-format off
#define DEFINE_ROUTED(name) \
  __asm__(".pushsection .text; .p2align 4; .globl " #name "; .type " #name ", %function\n" \
          #name ": .cfi_startproc\n" ROUTE_AND_JUMP(#name "_route") ".cfi_endproc\n" \
          ".size " #name ", . - " #name "; .popsection")
// clang-format on

DEFINE_ROUTED(dlsym);
DEFINE_ROUTED(dlopen);

// RTLD_NEXT needs no help: it finds a hook by itself, unless its caller comes after the guard.
EARLY __attribute__((used)) static dlsym_function dlsym_route(void *handle, const char *name) {
  const bool like_cuda = name[0] == 'c' && name[1] == 'u' && name[2] >= 'A' && name[2] <= 'Z';
  if (!like_cuda) return libc_dlsym();
  namesakes_restore();
  return handle != RTLD_NEXT && lookup_hook(name) ? lookup_symbol : libc_dlsym();
}

EARLY __attribute__((used)) static dlopen_function dlopen_route(const char *path, int flags) {
  if (path && strstr(path, "libcuda.")) {
    namesakes_restore();
  } else if (flags & RTLD_DEEPBIND) {
    process_binds_deeply();
  }
  return libc_dlopen();
}

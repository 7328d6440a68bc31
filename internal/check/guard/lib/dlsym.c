#include "dlsym.h"

#include <dlfcn.h>
#include <stdatomic.h>
#include <stddef.h>

#include "lookup.h"

// A sanitizer calls dlsym as it starts, before instrumented code can run, and before any constructor.
#define EARLY __attribute__((no_sanitize("address", "thread", "undefined")))

// What dlsym finds depends on who calls it, which it tells from the return address. So ours asks dlsym_route what to
// run, and jumps there with the caller's return address in place. C has no way to promise such a jump.
#ifdef __x86_64__
#define DLSYM_VERSION "GLIBC_2.2.5"
#define ROUTE_AND_JUMP                    \
  "endbr64\n"                             \
  "push %rdi; .cfi_adjust_cfa_offset 8\n" \
  "push %rsi; .cfi_adjust_cfa_offset 8\n" \
  "push %rax; .cfi_adjust_cfa_offset 8\n" \
  "call dlsym_route\n"                    \
  "pop %rsi; .cfi_adjust_cfa_offset -8\n" \
  "pop %rsi; .cfi_adjust_cfa_offset -8\n" \
  "pop %rdi; .cfi_adjust_cfa_offset -8\n" \
  "jmp *%rax\n"
#elif defined(__aarch64__)
#define DLSYM_VERSION "GLIBC_2.17"
#define ROUTE_AND_JUMP                                                      \
  "hint 34\n" /* bti c */                                                   \
  "stp x29, x30, [sp, -32]!; .cfi_def_cfa_offset 32; .cfi_offset 30, -24\n" \
  "stp x0, x1, [sp, 16]\n"                                                  \
  "bl dlsym_route\n"                                                        \
  "mov x16, x0\n"                                                           \
  "ldp x0, x1, [sp, 16]\n"                                                  \
  "ldp x29, x30, [sp], 32; .cfi_def_cfa_offset 0; .cfi_restore 30\n"        \
  "br x16\n"
#else
#error "the guard runs on x86-64 and AArch64"
#endif

__asm__(
    ".pushsection .text\n"
    ".p2align 4\n"
    ".globl dlsym\n"
    ".type dlsym, %function\n"
    "dlsym: .cfi_startproc\n" ROUTE_AND_JUMP
    ".cfi_endproc\n"
    ".size dlsym, . - dlsym\n"
    ".popsection");

EARLY dlsym_function libc_dlsym(void) {
  static _Atomic(dlsym_function) real;
  if (!real) real = (dlsym_function)dlvsym(RTLD_NEXT, "dlsym", DLSYM_VERSION);
  return real;
}

// RTLD_NEXT needs no help: it finds a hook by itself, unless its caller comes after the guard.
EARLY __attribute__((used)) static dlsym_function dlsym_route(void *handle, const char *name) {
  const bool like_cuda = name[0] == 'c' && name[1] == 'u' && name[2] >= 'A' && name[2] <= 'Z';
  return like_cuda && handle != RTLD_NEXT && lookup_is_hooked(name) ? lookup_symbol : libc_dlsym();
}

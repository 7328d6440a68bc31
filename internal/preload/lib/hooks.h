// What the files named hook_*.c share. They define each hook under the driver's name, but its symbol is hook_NAME:
// lookup.c exports the entry point that leads there.
#pragma once

#include "driver.h"

#define HOOK(symbol, since, parameters) __attribute__((used)) CUresult symbol parameters __asm__("hook_" #symbol);
EVERY_HOOK
#undef HOOK

// Defines a hook of STREAM_HOOKS and its twin. In the expression, "real" is the driver's function, and "fallback" is
// the stream that a null stream stands for.
#define DEFINE_TWINS(symbol, parameters, expression)            \
  DEFINE_TWIN(symbol, CU_STREAM_LEGACY, parameters, expression) \
  DEFINE_TWIN(symbol##_ptsz, CU_STREAM_PER_THREAD, parameters, expression)

#define DEFINE_TWIN(symbol, default_stream, parameters, expression) \
  CUresult symbol parameters {                                      \
    symbol##_type *real = REAL(symbol);                             \
    CUstream fallback = default_stream;                             \
    return expression;                                              \
  }

// Names a stream so that every function of the driver takes it for the same one.
#define STREAM(stream) ((stream) ? (CUstream)(stream) : fallback)

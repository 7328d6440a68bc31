// The way to the real driver. The guard never loads it: it finds the one that the program loaded.
#pragma once

#include "calls.h"

#define EXPORT __attribute__((visibility("default")))

#define HOOK(symbol, since, parameters) EXPORT CUresult symbol parameters;
EVERY_HOOK
#undef HOOK

#define DECLARE(symbol, parameters) CUresult symbol parameters;
UNHOOKED(DECLARE)
#undef DECLARE

// The hooks come first, so that one number serves the driver's function and its hook.
enum call {
#define HOOK(symbol, since, parameters) CALL_##symbol,
#define NUMBER(symbol, parameters) CALL_##symbol,
  EVERY_HOOK UNHOOKED(NUMBER) CALL_COUNT
#undef NUMBER
#undef HOOK
};

typedef void (*function)(void);

// Returns the driver's function, or NULL if the driver lacks it or is not loaded.
function driver_find(enum call call);

// The same, but in place of NULL it returns a function that fails.
function driver_function(enum call call);

// The driver's own function of that name: REAL(cuMemFree_v2)(address).
#define REAL(symbol) ((__typeof__(&(symbol)))driver_function(CALL_##symbol))

// Defines a hook of STREAM_HOOKS and its twin. In the expression, "real" is the driver's function, and "fallback" is
// the stream that a null stream stands for.
#define DEFINE_TWINS(symbol, parameters, expression)            \
  DEFINE_TWIN(symbol, CU_STREAM_LEGACY, parameters, expression) \
  DEFINE_TWIN(symbol##_ptsz, CU_STREAM_PER_THREAD, parameters, expression)

#define DEFINE_TWIN(symbol, default_stream, parameters, expression) \
  CUresult symbol parameters {                                      \
    __typeof__(&(symbol)) real = REAL(symbol);                      \
    CUstream fallback = default_stream;                             \
    (void)fallback;                                                 \
    return expression;                                              \
  }

// Names a stream so that every function of the driver takes it for the same one.
#define STREAM(stream) ((stream) ? (CUstream)(stream) : fallback)

// The driver's own functions.
#pragma once

#include "calls.h"

#define HOOK(symbol, since, parameters) typedef CUresult symbol##_type parameters;
#define TYPE(symbol, parameters) typedef CUresult symbol##_type parameters;
EVERY_HOOK
UNHOOKED(TYPE)
#undef TYPE
#undef HOOK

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
#define REAL(symbol) ((symbol##_type *)driver_function(CALL_##symbol))

// The hooks that allocate and free.
#pragma once

#include <stdbool.h>

#include "cuda.h"

// Reports whether a call failed for want of memory, and the guard has now given some back.
bool memory_worth_retrying(CUresult result);

// Makes a call of the driver's, and makes it again if it lacked memory that the guard could spare.
#define WITH_MEMORY(result, call) \
  do (result) = (call);           \
  while (memory_worth_retrying(result))

// Leaves all further allocations to the driver, since only its own can be shared with another process.
void memory_is_shared(void);

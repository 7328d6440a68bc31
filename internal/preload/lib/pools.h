// The driver's memory pools that the guard stands in for, and how much of their memory it has handed out. The caller
// holds the lock.
#pragma once

#include <stdbool.h>

#include "cuda.h"

// Notes a pool that the program made. The guard stands in for it if it gives ordinary memory of a device: not to be
// exported, and with no limit to enforce.
void pools_add(CUmemoryPool handle, const CUmemPoolProps *kind);
void pools_remove(CUmemoryPool handle);

// Reports whether the guard stands in for this pool on this device.
bool pools_serve(CUmemoryPool handle, CUdevice device);

// Counts a guarded allocation, or with a negative size its free.
void pools_count(CUmemoryPool handle, int64_t bytes);

// Adds the guarded memory to the driver's answer about an attribute.
void pools_correct(CUmemoryPool handle, int attribute, void *value);

// Notes that the program has set an attribute.
void pools_attribute_set(CUmemoryPool handle, int attribute);

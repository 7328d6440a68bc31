// Tells the driver's memory pools that the guard can stand in for from those that it can't.
#pragma once

#include <stdbool.h>

#include "cuda.h"

// Reports whether a pool gives ordinary memory of the device: not to be exported, and with no limit to enforce.
// A NULL pool is the device's current one.
bool pool_is_plain(CUmemoryPool pool, CUdevice device);

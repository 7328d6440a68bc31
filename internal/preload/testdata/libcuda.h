// What the stand-in driver offers beyond the calls that the guard knows.
#pragma once

#include <stdbool.h>

#include "../lib/driver.h"

#define EXPORT __attribute__((visibility("default")))

#define HOOK(symbol, since, parameters) EXPORT symbol##_type symbol;
#define DECLARE(symbol, parameters) EXPORT symbol##_type symbol;
EVERY_HOOK
UNHOOKED(DECLARE)

EXPORT CUresult cuInit(unsigned flags);
EXPORT CUresult cuDeviceGetCount(int *count);
EXPORT CUresult cuDeviceGetUuid(unsigned char *uuid, CUdevice device);
EXPORT CUresult cuCtxCreate_v2(CUcontext *out, unsigned flags, CUdevice device);
EXPORT CUresult cuCtxSetCurrent(CUcontext context);

// What a test may ask of the stand-in itself.
EXPORT size_t standin_bytes_in_use(CUdevice device);
EXPORT int standin_device_waits(void);
EXPORT CUresult standin_private_function(CUfunction *out, const char *name);
EXPORT int standin_sets(void);
EXPORT void standin_hold(CUstream stream, bool held);  // as if its kernel were waiting for the host
EXPORT int standin_access(CUdeviceptr address, CUdevice device);

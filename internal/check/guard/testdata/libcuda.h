// What the stand-in driver offers beyond the calls that the guard knows.
#pragma once

#include <stdbool.h>

#include "../lib/driver.h"

EXPORT CUresult cuInit(unsigned flags);
EXPORT CUresult cuDeviceGetCount(int *count);
EXPORT CUresult cuDeviceGetUuid(unsigned char *uuid, CUdevice device);
EXPORT CUresult cuCtxCreate_v2(CUcontext *out, unsigned flags, CUdevice device);
EXPORT CUresult cuCtxSetCurrent(CUcontext context);

// What a test may ask of the stand-in itself.
EXPORT size_t standin_bytes_in_use(CUdevice device);
EXPORT int standin_device_waits(void);
EXPORT bool standin_has_queued(void);  // one of the guard's own kernels, which nobody has waited for
EXPORT int standin_access(CUdeviceptr address, CUdevice device);

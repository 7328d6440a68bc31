// What the stand-in driver offers beyond the calls that the guard knows.
#pragma once

#include "../lib/driver.h"

EXPORT CUresult cuInit(unsigned flags);
EXPORT CUresult cuDeviceGetCount(int *count);
EXPORT CUresult cuDeviceGetUuid(unsigned char *uuid, CUdevice device);
EXPORT CUresult cuCtxCreate_v2(CUcontext *out, unsigned flags, CUdevice device);
EXPORT CUresult cuCtxSetCurrent(CUcontext context);
EXPORT CUresult cuModuleGetFunction(CUfunction *out, void *module, const char *name);

// What a test may ask of the stand-in itself.
EXPORT size_t standin_bytes_in_use(CUdevice device);
EXPORT int standin_device_waits(void);
EXPORT int standin_access(CUdeviceptr address, CUdevice device);

// The hooks that end a context. That loses its fault, so the guard checks first. It also frees the context's
// allocations, but not the guard's mappings, which belong to the process.
#include "driver.h"
#include "heap.h"

// Each device's primary context, and how often the program holds it.
static struct {
  _Atomic(CUcontext) handle;
  atomic_int holds;
} primaries[DEVICE_LIMIT];

static bool in_range(CUdevice device) { return device >= 0 && device < DEVICE_LIMIT; }

static struct context *checked(CUcontext handle) {
  struct context *context = context_find(handle);
  if (context) heap_check(UINT64_C(1) << context->device, NULL);
  return context;
}

CUresult cuCtxDestroy_v2(CUcontext handle) {
  struct context *context = checked(handle);
  const CUresult result = REAL(cuCtxDestroy_v2)(handle);
  if (context && result == CUDA_SUCCESS) heap_end_context(context, true);
  return result;
}

CUresult cuGreenCtxDestroy(CUgreenCtx green) {
  CUcontext handle = NULL;
  REAL(cuCtxFromGreenCtx)(&handle, green);
  struct context *context = checked(handle);
  const CUresult result = REAL(cuGreenCtxDestroy)(green);
  if (context && result == CUDA_SUCCESS) heap_end_context(context, false);
  return result;
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *out, CUdevice device) {
  const CUresult result = REAL(cuDevicePrimaryCtxRetain)(out, device);
  if (result == CUDA_SUCCESS && in_range(device)) {
    primaries[device].handle = *out;
    primaries[device].holds++;
  }
  return result;
}

// Makes a call that may end the device's primary context.
static CUresult end_primary(CUresult (*real)(CUdevice), CUdevice device, bool likely) {
  CUcontext handle = primaries[device].handle;
  struct context *context = likely ? checked(handle) : context_find(handle);
  const CUresult result = real(device);
  unsigned flags = 0;
  int active = 1;
  if (context) REAL(cuDevicePrimaryCtxGetState)(device, &flags, &active);
  if (!active) heap_end_context(context, true);
  return result;
}

static CUresult release(CUresult (*real)(CUdevice), CUdevice device) {
  return in_range(device) ? end_primary(real, device, --primaries[device].holds <= 0) : real(device);
}

static CUresult reset(CUresult (*real)(CUdevice), CUdevice device) {
  return in_range(device) ? end_primary(real, device, true) : real(device);
}

CUresult cuDevicePrimaryCtxRelease(CUdevice device) { return release(REAL(cuDevicePrimaryCtxRelease), device); }
CUresult cuDevicePrimaryCtxRelease_v2(CUdevice device) { return release(REAL(cuDevicePrimaryCtxRelease_v2), device); }
CUresult cuDevicePrimaryCtxReset(CUdevice device) { return reset(REAL(cuDevicePrimaryCtxReset), device); }
CUresult cuDevicePrimaryCtxReset_v2(CUdevice device) { return reset(REAL(cuDevicePrimaryCtxReset_v2), device); }

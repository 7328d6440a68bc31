// The hooks that end a context. That loses its fault, so the guard checks first. It also frees the context's
// allocations, but not the guard's mappings, which belong to the process.
#include "hooks.h"
#include "lock.h"
#include "process.h"

// Each device's primary context, and how often the program holds it.
static struct {
  _Atomic(CUcontext) handle;
  atomic_int holds;
} primaries[DEVICE_LIMIT];

static bool in_range(CUdevice device) { return device >= 0 && device < DEVICE_LIMIT; }

static void check(CUcontext handle) {
  lock();
  const struct context *context = context_find(handle);
  const uint64_t devices = context ? UINT64_C(1) << context->device : 0;
  unlock();
  if (devices) process_check(devices, NULL);
}

static void ended(CUcontext handle, bool owned_memory) {
  captures_end_with(handle);
  lock();
  struct context *context = context_find(handle);
  if (context) {
    streams_waited(context, NULL, streams_now());
    heap_end_context(process_heap(), context, owned_memory);
    context_forget(context);
  }
  unlock();
}

CUresult cuCtxDestroy_v2(CUcontext handle) {
  check(handle);
  const CUresult result = REAL(cuCtxDestroy_v2)(handle);
  if (result == CUDA_SUCCESS) ended(handle, true);
  return result;
}

CUresult cuGreenCtxDestroy(CUgreenCtx green) {
  CUcontext handle = NULL;
  REAL(cuCtxFromGreenCtx)(&handle, green);
  check(handle);
  const CUresult result = REAL(cuGreenCtxDestroy)(green);
  if (result == CUDA_SUCCESS) ended(handle, false);
  return result;
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *out, CUdevice device) {
  const CUresult result = REAL(cuDevicePrimaryCtxRetain)(out, device);
  if (result == CUDA_SUCCESS && in_range(device)) {
    primaries[device].handle = *out;
    primaries[device].holds++;
    // If no work follows, the record shows that a fault on this GPU was another process's.
    if (record_wanted()) process_record();
  }
  return result;
}

// Makes a call that may end the device's primary context.
static CUresult end_primary(CUresult (*real)(CUdevice), CUdevice device, bool likely) {
  CUcontext handle = primaries[device].handle;
  if (likely) check(handle);
  const CUresult result = real(device);
  unsigned flags = 0;
  int active = 1;
  if (handle) REAL(cuDevicePrimaryCtxGetState)(device, &flags, &active);
  if (!active) ended(handle, true);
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

// The hooks for peer access. The driver grants it for its own allocations, and the guard has to for each mapping.
#include "driver.h"
#include "heap.h"

static CUresult share(CUcontext owner, bool allowed, CUresult result) {
  CUdevice user = 0;
  CUdevice device = 0;
  if (result != CUDA_SUCCESS || REAL(cuCtxGetDevice)(&user) != CUDA_SUCCESS || !context_enter(owner)) return result;
  if (REAL(cuCtxGetDevice)(&device) == CUDA_SUCCESS) heap_share(device, user, allowed);
  context_leave();
  return result;
}

CUresult cuCtxEnablePeerAccess(CUcontext peer, unsigned flags) {
  return share(peer, true, REAL(cuCtxEnablePeerAccess)(peer, flags));
}

CUresult cuCtxDisablePeerAccess(CUcontext peer) { return share(peer, false, REAL(cuCtxDisablePeerAccess)(peer)); }

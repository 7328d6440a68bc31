// The hooks that let one device use another's memory. The driver grants that for its own allocations, and the guard
// has to for each mapping.
#include "hooks.h"
#include "lock.h"
#include "pools.h"
#include "process.h"

// The driver grants access to plain allocations, or to one pool. A slot may hold either. The caller holds the lock.
static void share(CUdevice device, CUdevice peer, bool allowed) {
  if (device == peer) return;
  if (allowed) record_unfaithful("a GPU that may use some of another's memory may use all of it");
  slots_share(&process_heap()->slots, device, peer, allowed);
}

static CUresult share_context(CUcontext owner, bool allowed, CUresult result) {
  CUdevice user = 0;
  CUdevice device = 0;
  if (result != CUDA_SUCCESS || REAL(cuCtxGetDevice)(&user) != CUDA_SUCCESS || !context_enter(owner)) return result;
  lock();
  if (REAL(cuCtxGetDevice)(&device) == CUDA_SUCCESS) share(device, user, allowed);
  unlock();
  context_leave();
  return result;
}

CUresult cuCtxEnablePeerAccess(CUcontext peer, unsigned flags) {
  return share_context(peer, true, REAL(cuCtxEnablePeerAccess)(peer, flags));
}

CUresult cuCtxDisablePeerAccess(CUcontext peer) {
  return share_context(peer, false, REAL(cuCtxDisablePeerAccess)(peer));
}

CUresult cuMemPoolSetAccess(CUmemoryPool pool, const CUmemAccessDesc *access, size_t count) {
  const CUresult result = REAL(cuMemPoolSetAccess)(pool, access, count);
  lock();
  for (CUdevice device = 0; result == CUDA_SUCCESS && device < DEVICE_LIMIT; device++) {
    if (!pools_serve(pool, device)) continue;
    for (size_t i = 0; i < count; i++) {
      const bool granted = access[i].flags != CU_MEM_ACCESS_FLAGS_PROT_NONE;
      if (granted && access[i].location.type == CU_MEM_LOCATION_TYPE_DEVICE) share(device, access[i].location.id, true);
    }
    break;
  }
  unlock();
  return result;
}

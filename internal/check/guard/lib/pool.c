#include "pool.h"

#include <pthread.h>

#include "driver.h"
#include "heap.h"

// Further pools go unguarded.
enum { POOL_LIMIT = 64 };

// The plain pools that the program made.
static struct pool {
  CUmemoryPool handle;
  CUdevice device;
} pools[POOL_LIMIT];

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

// Replaces the first entry that has the handle, which is NULL in a free entry.
static void replace(CUmemoryPool handle, struct pool with) {
  pthread_mutex_lock(&lock);
  for (int i = 0; i < POOL_LIMIT; i++) {
    if (pools[i].handle == handle) {
      pools[i] = with;
      break;
    }
  }
  pthread_mutex_unlock(&lock);
}

bool pool_is_plain(CUmemoryPool pool, CUdevice device) {
  CUmemoryPool standard = NULL;
  if (!pool && REAL(cuDeviceGetMemPool)(&pool, device) != CUDA_SUCCESS) return false;
  if (REAL(cuDeviceGetDefaultMemPool)(&standard, device) != CUDA_SUCCESS) return false;
  bool plain = pool == standard;
  pthread_mutex_lock(&lock);
  for (int i = 0; i < POOL_LIMIT && !plain; i++) plain = pools[i].handle == pool && pools[i].device == device;
  pthread_mutex_unlock(&lock);
  return plain;
}

CUresult cuMemPoolCreate(CUmemoryPool *out, const CUmemPoolProps *kind) {
  const CUresult result = REAL(cuMemPoolCreate)(out, kind);
  if (result == CUDA_SUCCESS && kind->allocType == CU_MEM_ALLOCATION_TYPE_PINNED &&
      kind->location.type == CU_MEM_LOCATION_TYPE_DEVICE && !kind->handleTypes && !kind->maxSize && !kind->usage) {
    replace(NULL, (struct pool){*out, kind->location.id});
  }
  return result;
}

CUresult cuMemPoolDestroy(CUmemoryPool pool) {
  replace(pool, (struct pool){0});
  return REAL(cuMemPoolDestroy)(pool);
}

// A slot does not know its pool, so a peer that may use one pool of a device gets to use all the device's slots.
CUresult cuMemPoolSetAccess(CUmemoryPool pool, const CUmemAccessDesc *access, size_t count) {
  const CUresult result = REAL(cuMemPoolSetAccess)(pool, access, count);
  for (CUdevice device = 0; result == CUDA_SUCCESS && device < DEVICE_LIMIT; device++) {
    if (!pool_is_plain(pool, device)) continue;
    for (size_t i = 0; i < count; i++) {
      const bool granted = access[i].flags != CU_MEM_ACCESS_FLAGS_PROT_NONE;
      if (granted && access[i].location.type == CU_MEM_LOCATION_TYPE_DEVICE)
        heap_share(device, access[i].location.id, true);
    }
    break;
  }
  return result;
}

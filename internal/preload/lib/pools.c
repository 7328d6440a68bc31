#include "pools.h"

#include "driver.h"
#include "record.h"

enum {
  // Further pools go unguarded.
  POOL_LIMIT = 64,
  // A pool reserves memory in steps of this size.
  RESERVED_STEP = 32 << 20,
};

static struct pool {
  CUmemoryPool handle;  // NULL in a free entry
  uint64_t used, most_used;
  CUdevice device;
  bool ever_used;
} pools[POOL_LIMIT];

static struct pool *find(CUmemoryPool handle) {
  for (int i = 0; i < POOL_LIMIT; i++) {
    if (pools[i].handle == handle) return &pools[i];
  }
  return NULL;
}

static bool add(CUmemoryPool handle, CUdevice device) {
  struct pool *pool = find(NULL);
  if (pool) *pool = (struct pool){.handle = handle, .device = device};
  return pool != NULL;
}

void pools_add(CUmemoryPool handle, const CUmemPoolProps *kind) {
  const bool of_device =
      kind->allocType == CU_MEM_ALLOCATION_TYPE_PINNED && kind->location.type == CU_MEM_LOCATION_TYPE_DEVICE;
  const bool special = kind->handleTypes || kind->maxSize || kind->usage;
  if (of_device && !special) add(handle, kind->location.id);
}

void pools_remove(CUmemoryPool handle) {
  struct pool *pool = find(handle);
  if (pool) *pool = (struct pool){0};
}

bool pools_serve(CUmemoryPool handle, CUdevice device) {
  if (!handle) return false;
  const struct pool *pool = find(handle);
  if (pool) return pool->device == device;
  CUmemoryPool standard = NULL;
  return REAL(cuDeviceGetDefaultMemPool)(&standard, device) == CUDA_SUCCESS && handle == standard &&
         add(handle, device);
}

void pools_count(CUmemoryPool handle, int64_t bytes) {
  struct pool *pool = handle ? find(handle) : NULL;
  if (!pool) return;
  // A new pool may have the handle of a destroyed one, whose allocations are still being freed.
  pool->used = bytes < 0 && pool->used < (uint64_t)-bytes ? 0 : pool->used + bytes;
  if (pool->used > pool->most_used) pool->most_used = pool->used;
  pool->ever_used = true;
}

static uint64_t reserved_for(uint64_t used) { return (used + RESERVED_STEP - 1) / RESERVED_STEP * RESERVED_STEP; }

void pools_correct(CUmemoryPool handle, int attribute, void *value) {
  const struct pool *pool = find(handle);
  if (!pool || !pool->ever_used) return;
  uint64_t *bytes = value;
  switch (attribute) {
    case CU_MEMPOOL_ATTR_USED_MEM_CURRENT:
      *bytes += pool->used;
      break;
    case CU_MEMPOOL_ATTR_USED_MEM_HIGH:
      // The driver's peak and the guard's may have come at different times.
      if (*bytes > 0) record_unfaithful("the peak use of a memory pool is an estimate");
      *bytes += pool->most_used;
      break;
    case CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT:
    case CU_MEMPOOL_ATTR_RESERVED_MEM_HIGH:
      record_unfaithful("the memory that a pool has reserved is an estimate");
      *bytes += reserved_for(attribute == CU_MEMPOOL_ATTR_RESERVED_MEM_HIGH ? pool->most_used : pool->used);
      break;
    default:
      break;
  }
}

void pools_attribute_set(CUmemoryPool handle, int attribute) {
  struct pool *pool = find(handle);
  if (pool && attribute == CU_MEMPOOL_ATTR_USED_MEM_HIGH) pool->most_used = pool->used;
}

// The hooks for the driver's memory pools.
#include "hooks.h"
#include "lock.h"
#include "pools.h"

CUresult cuMemPoolCreate(CUmemoryPool *out, const CUmemPoolProps *kind) {
  const CUresult result = REAL(cuMemPoolCreate)(out, kind);
  lock();
  if (result == CUDA_SUCCESS) pools_add(*out, kind);
  unlock();
  return result;
}

CUresult cuMemPoolDestroy(CUmemoryPool pool) {
  const CUresult result = REAL(cuMemPoolDestroy)(pool);
  lock();
  if (result == CUDA_SUCCESS) pools_remove(pool);
  unlock();
  return result;
}

CUresult cuMemPoolGetAttribute(CUmemoryPool pool, int attribute, void *value) {
  const CUresult result = REAL(cuMemPoolGetAttribute)(pool, attribute, value);
  lock();
  if (result == CUDA_SUCCESS) pools_correct(pool, attribute, value);
  unlock();
  return result;
}

CUresult cuMemPoolSetAttribute(CUmemoryPool pool, int attribute, void *value) {
  const CUresult result = REAL(cuMemPoolSetAttribute)(pool, attribute, value);
  lock();
  if (result == CUDA_SUCCESS) pools_attribute_set(pool, attribute);
  unlock();
  return result;
}

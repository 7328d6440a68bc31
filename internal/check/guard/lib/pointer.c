// The hooks that ask about an address. The driver knows a slot's mapping, and the program must hear of its allocation.
#include "driver.h"
#include "heap.h"
#include "memory.h"

CUresult cuMemGetAddressRange_v2(CUdeviceptr *start, size_t *size, CUdeviceptr address) {
  struct range range;
  if (!heap_describe(address, &range)) return REAL(cuMemGetAddressRange_v2)(start, size, address);
  if (range.size == 0) return CUDA_ERROR_NOT_FOUND;
  if (start) *start = range.start;
  if (size) *size = range.size;
  return CUDA_SUCCESS;
}

static void correct(int attribute, void *value, const struct range *range) {
  if (attribute == CU_POINTER_ATTRIBUTE_CONTEXT) *(CUcontext *)value = range->context;
  if (attribute == CU_POINTER_ATTRIBUTE_RANGE_START_ADDR) *(CUdeviceptr *)value = range->start;
  if (attribute == CU_POINTER_ATTRIBUTE_RANGE_SIZE) *(size_t *)value = range->size;
}

// For padding and for freed memory, these two give the driver's answer about an address that is not mapped.

CUresult cuPointerGetAttribute(void *value, int attribute, CUdeviceptr address) {
  struct range range = {0};
  if (heap_describe(address, &range) && range.size == 0) address = range.start;
  const CUresult result = REAL(cuPointerGetAttribute)(value, attribute, address);
  if (result == CUDA_SUCCESS && range.size > 0) correct(attribute, value, &range);
  return result;
}

CUresult cuPointerGetAttributes(unsigned count, int *attributes, void **values, CUdeviceptr address) {
  struct range range = {0};
  if (heap_describe(address, &range) && range.size == 0) address = range.start;
  const CUresult result = REAL(cuPointerGetAttributes)(count, attributes, values, address);
  if (result == CUDA_SUCCESS && range.size > 0) {
    for (unsigned i = 0; i < count; i++) correct(attributes[i], values[i], &range);
  }
  return result;
}

// The driver has no such handle for mapped memory, and by now the program holds the address. All that the guard can
// do is say that the failure is its own.
CUresult cuIpcGetMemHandle(void *out, CUdeviceptr address) {
  struct range range;
  memory_is_shared();
  if (!heap_describe(address, &range)) return REAL(cuIpcGetMemHandle)(out, address);
  record()->ipc_refused = true;
  return CUDA_ERROR_INVALID_VALUE;
}

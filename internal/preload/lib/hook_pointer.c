// The hooks that ask about an address. The driver knows a slot's mapping, and the program must hear of its allocation.
#include "address.h"
#include "contents.h"
#include "delays.h"
#include "hooks.h"
#include "launch_log.h"
#include "lock.h"
#include "process.h"

// The driver counts its buffers from 1, and never gets this far.
static const uint64_t first_buffer_id = UINT64_C(1) << 48;

CUresult cuMemGetAddressRange_v2(CUdeviceptr *start, size_t *size, CUdeviceptr address) {
  struct place place;
  if (!address_describe(address, &place)) return REAL(cuMemGetAddressRange_v2)(start, size, address);
  if (place.allocation.size == 0) return CUDA_ERROR_NOT_FOUND;
  if (start) *start = place.allocation.start;
  if (size) *size = place.allocation.size;
  return CUDA_SUCCESS;
}

static void correct(int attribute, void *value, const struct place *place) {
  const struct allocation *allocation = &place->allocation;
  if (attribute == CU_POINTER_ATTRIBUTE_CONTEXT) *(CUcontext *)value = place->context;
  if (attribute == CU_POINTER_ATTRIBUTE_RANGE_START_ADDR) *(CUdeviceptr *)value = allocation->start;
  if (attribute == CU_POINTER_ATTRIBUTE_RANGE_SIZE) *(size_t *)value = allocation->size;
  if (attribute == CU_POINTER_ATTRIBUTE_BUFFER_ID) *(uint64_t *)value = first_buffer_id + allocation->serial;
  if (attribute == CU_POINTER_ATTRIBUTE_MEMPOOL_HANDLE) *(CUmemoryPool *)value = allocation->pool;
  // The driver has written 0 for these, in however many bytes it takes a truth value to have.
  if (attribute == CU_POINTER_ATTRIBUTE_IS_LEGACY_CUDA_IPC_CAPABLE) *(bool *)value = !allocation->pool;
  if (attribute == CU_POINTER_ATTRIBUTE_SYNC_MEMOPS) *(bool *)value = allocation->sync_memops;
}

// For padding and for freed memory, these two give the driver's answer about an address that is not mapped.

CUresult cuPointerGetAttribute(void *value, int attribute, CUdeviceptr address) {
  struct place place = {0};
  if (address_describe(address, &place) && place.allocation.size == 0) address = place.allocation.start;
  const CUresult result = REAL(cuPointerGetAttribute)(value, attribute, address);
  if (result == CUDA_SUCCESS && place.allocation.size > 0) correct(attribute, value, &place);
  return result;
}

CUresult cuPointerGetAttributes(unsigned count, int *attributes, void **values, CUdeviceptr address) {
  struct place place = {0};
  if (address_describe(address, &place) && place.allocation.size == 0) address = place.allocation.start;
  const CUresult result = REAL(cuPointerGetAttributes)(count, attributes, values, address);
  if (result == CUDA_SUCCESS && place.allocation.size > 0) {
    for (unsigned i = 0; i < count; i++) correct(attributes[i], values[i], &place);
  }
  return result;
}

// The driver refuses the one attribute that can be set for mapped memory. It only makes copies wait for more.
CUresult cuPointerSetAttribute(const void *value, int attribute, CUdeviceptr address) {
  lock();
  struct slot *slot = slots_find(&process_heap()->slots, address);
  const bool settable = slot && !slot->freed && value && attribute == CU_POINTER_ATTRIBUTE_SYNC_MEMOPS;
  if (settable) slot->allocation.sync_memops = *(const bool *)value;
  unlock();
  return settable ? CUDA_SUCCESS : REAL(cuPointerSetAttribute)(value, attribute, address);
}

// The driver has no such handle for mapped memory, and by now the program holds the address. All that the guard can
// do is say that the failure is its own, and leave further allocations to the driver.
CUresult cuIpcGetMemHandle(void *out, CUdeviceptr address) {
  struct place place;
  delays_note_host_access();
  lock();
  process_heap()->exporting = true;
  unlock();
  if (!address_describe(address, &place)) return REAL(cuIpcGetMemHandle)(out, address);
  record()->ipc_refused = true;
  record_unfaithful("memory can't be shared with another process");
  return CUDA_ERROR_INVALID_VALUE;
}

// A refusal may be due to where the guard put the allocation. That goes into the log of launches, which tells the tests
// of a shared process apart.
CUresult cuTexObjectCreate(void *out, const CUDA_RESOURCE_DESC *resource, const void *sampling, const void *view) {
  const CUresult result = REAL(cuTexObjectCreate)(out, resource, sampling, view);
  if (result != CUDA_ERROR_INVALID_VALUE || !resource) return record_result(result);
  struct place place;
  const bool has_address =
      resource->resType == CU_RESOURCE_TYPE_LINEAR || resource->resType == CU_RESOURCE_TYPE_PITCH2D;
  if (has_address && address_describe(resource->devPtr, &place) && place.allocation.start % DRIVER_ALIGNMENT != 0) {
    record_unfaithful("an allocation is not aligned for a texture");
    launch_log_add("misaligned\n");
  }
  return result;
}

#define DEFINE_FOR_OWN_MAPPINGS(symbol, since, n, address)                                        \
  CUresult symbol(WORDS_##n) {                                                                    \
    struct place place;                                                                           \
    return address_describe(address, &place) ? CUDA_ERROR_INVALID_VALUE : REAL(symbol)(PASS_##n); \
  }
FOR_OWN_MAPPINGS(DEFINE_FOR_OWN_MAPPINGS)

#include "mapping.h"

#include "driver.h"

// The address space on each side of a mapping: about 1 GiB. An access that goes further most likely lands in another
// gap. This is a prime number of 2 MiB pages, so that no round offset leads from one mapping to the next.
static const size_t wide_gap = (size_t)521 << 21;

// Where this much can't be reserved, as on a Jetson or under `ulimit -v`, the program needs what there is. The gaps are
// then one page wide, and fewer addresses are held.
static const size_t ample_space = (size_t)1 << 39;
enum { SCARCE_HELD_LIMIT = 32 };

static CUmemAllocationProp plain_memory(CUdevice device) {
  return (CUmemAllocationProp){.type = CU_MEM_ALLOCATION_TYPE_PINNED,
                               .location = {CU_MEM_LOCATION_TYPE_DEVICE, device}};
}

size_t mapping_page(CUdevice device) {
  const CUmemAllocationProp kind = plain_memory(device);
  size_t page = 0;
  if (REAL(cuMemGetAllocationGranularity)(&page, &kind, 0) != CUDA_SUCCESS || page == 0) return 0;
  return wide_gap % page == 0 ? page : 0;
}

CUdeviceptr mapping_gap(const struct mapping *mapping) { return mapping->start - mapping->gap; }

static size_t span(const struct mapping *mapping) { return mapping->gap + mapping->size + mapping->gap; }

static void free_addresses(struct mapping *mapping) {
  if (mapping->size) REAL(cuMemAddressFree)(mapping_gap(mapping), span(mapping));
  mapping->size = 0;
}

bool mapping_release_held(struct address_space *space) {
  const bool any = space->next_held > 0;
  for (size_t i = 0; i < HELD_LIMIT; i++) free_addresses(&space->held[i]);
  space->next_held = 0;
  return any;
}

CUresult mapping_set_access(const struct mapping *mapping, CUdevice device, int access) {
  const CUmemAccessDesc description = {{CU_MEM_LOCATION_TYPE_DEVICE, device}, access};
  return REAL(cuMemSetAccess)(mapping->start, mapping->size, (word)&description, 1);
}

static bool space_is_ample(void) {
  CUdeviceptr start = 0;
  if (REAL(cuMemAddressReserve)(&start, ample_space, 0, 0, 0) != CUDA_SUCCESS) return false;
  REAL(cuMemAddressFree)(start, ample_space);
  return true;
}

static CUresult reserve(struct address_space *space, struct mapping *mapping) {
  if (space->extent == SPACE_UNTRIED) space->extent = space_is_ample() ? SPACE_AMPLE : SPACE_SCARCE;
  mapping->gap = space->extent == SPACE_AMPLE ? wide_gap : mapping_page(mapping->device);
  CUdeviceptr reserved = 0;
  const CUresult result = REAL(cuMemAddressReserve)(&reserved, span(mapping), 0, 0, 0);
  mapping->start = reserved + mapping->gap;
  return result;
}

static CUresult map(struct address_space *space, struct mapping *mapping, CUmemGenericAllocationHandle memory) {
  CUresult result = reserve(space, mapping);
  if (result == CUDA_ERROR_OUT_OF_MEMORY) {
    space->extent = SPACE_SCARCE;
    mapping_release_held(space);
    result = reserve(space, mapping);
  }
  if (result != CUDA_SUCCESS) return result;
  result = REAL(cuMemMap)(mapping->start, mapping->size, 0, memory, 0);
  if (result == CUDA_SUCCESS) {
    result = mapping_set_access(mapping, mapping->device, CU_MEM_ACCESS_FLAGS_PROT_READWRITE);
    if (result != CUDA_SUCCESS) REAL(cuMemUnmap)(mapping->start, mapping->size);
  }
  if (result != CUDA_SUCCESS) free_addresses(mapping);
  return result;
}

CUresult mapping_create(struct address_space *space, struct mapping *mapping) {
  CUmemAllocationProp kind = plain_memory(mapping->device);
  int rdma = 0;  // A network card can reach the driver's own allocations.
  REAL(cuDeviceGetAttribute)(&rdma, CU_DEVICE_ATTRIBUTE_GPU_DIRECT_RDMA_WITH_CUDA_VMM_SUPPORTED, mapping->device);
  kind.gpuDirectRDMACapable = rdma != 0;
  CUmemGenericAllocationHandle memory = 0;
  CUresult result = REAL(cuMemCreate)(&memory, mapping->size, &kind, 0);
  if (result != CUDA_SUCCESS) return result;
  result = map(space, mapping, memory);
  REAL(cuMemRelease)(memory);  // It lasts as long as it is mapped.
  return result;
}

void mapping_destroy(struct address_space *space, const struct mapping *mapping) {
  REAL(cuMemUnmap)(mapping->start, mapping->size);
  const size_t limit = space->extent == SPACE_AMPLE ? HELD_LIMIT : SCARCE_HELD_LIMIT;
  struct mapping *oldest = &space->held[space->next_held++ % limit];
  free_addresses(oldest);
  *oldest = *mapping;
}

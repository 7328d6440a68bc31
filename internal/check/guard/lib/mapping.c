#include "mapping.h"

#include "context.h"
#include "driver.h"

// The address space on each side of a mapping: about 1 GiB. An access that goes further most likely lands in another
// gap. This is a prime number of 2 MiB pages, so that no round offset leads from one mapping to the next.
static const size_t gap = (size_t)521 << 21;

// The addresses of this many destroyed mappings are held back. They cost no memory, but 2 TiB of address space.
enum { HELD_LIMIT = 1024 };

static struct mapping held[HELD_LIMIT];
static size_t next_held;

static CUmemAllocationProp plain_memory(CUdevice device) {
  return (CUmemAllocationProp){.type = CU_MEM_ALLOCATION_TYPE_PINNED,
                               .location = {CU_MEM_LOCATION_TYPE_DEVICE, device}};
}

size_t mapping_page(CUdevice device) {
  static size_t pages[DEVICE_LIMIT];
  const CUmemAllocationProp kind = plain_memory(device);
  if (!pages[device] && REAL(cuMemGetAllocationGranularity)(&pages[device], &kind, 0) != CUDA_SUCCESS) return 0;
  return gap % pages[device] == 0 ? pages[device] : 0;
}

CUdeviceptr mapping_gap(const struct mapping *mapping) { return mapping->start - gap; }

static void free_addresses(const struct mapping *mapping) {
  REAL(cuMemAddressFree)(mapping_gap(mapping), gap + mapping->size + gap);
}

CUresult mapping_set_access(const struct mapping *mapping, CUdevice device, int access) {
  const CUmemAccessDesc description = {{CU_MEM_LOCATION_TYPE_DEVICE, device}, access};
  return REAL(cuMemSetAccess)(mapping->start, mapping->size, &description, 1);
}

static CUresult map_memory(const struct mapping *mapping) {
  const CUmemAllocationProp kind = plain_memory(mapping->device);
  CUmemGenericAllocationHandle memory = 0;
  CUresult result = REAL(cuMemCreate)(&memory, mapping->size, &kind, 0);
  if (result != CUDA_SUCCESS) return result;
  result = REAL(cuMemMap)(mapping->start, mapping->size, 0, memory, 0);
  REAL(cuMemRelease)(memory);  // It lasts as long as it is mapped.
  if (result != CUDA_SUCCESS) return result;
  result = mapping_set_access(mapping, mapping->device, CU_MEM_ACCESS_FLAGS_PROT_READWRITE);
  if (result != CUDA_SUCCESS) REAL(cuMemUnmap)(mapping->start, mapping->size);
  return result;
}

CUresult mapping_create(struct mapping *mapping) {
  CUdeviceptr reserved = 0;
  CUresult result = REAL(cuMemAddressReserve)(&reserved, gap + mapping->size + gap, 0, 0, 0);
  if (result != CUDA_SUCCESS) return result;
  mapping->start = reserved + gap;
  result = map_memory(mapping);
  if (result != CUDA_SUCCESS) free_addresses(mapping);
  return result;
}

void mapping_destroy(const struct mapping *mapping) {
  REAL(cuMemUnmap)(mapping->start, mapping->size);
  struct mapping *oldest = &held[next_held++ % HELD_LIMIT];
  if (oldest->size) free_addresses(oldest);
  *oldest = *mapping;
}

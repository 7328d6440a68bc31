#include "slots.h"

#include <stdlib.h>

#include "budget.h"
#include "driver.h"

// Shares of a device's memory, as divisors. Several tests run on one device, so each may waste little.
enum {
  PADDING_SHARE = 16,  // the most that padding may take, at a page for each slot
  RESERVE_SHARE = 8,   // with less than this free, the guard pads no allocation to much more than its size
};

// Returns the index of the first slot that ends after the address.
static size_t index_of(const struct slots *slots, CUdeviceptr address) {
  size_t low = 0;
  for (size_t high = slots->count; low < high;) {
    const size_t middle = (low + high) / 2;
    const struct mapping *mapping = &slots->all[middle]->mapping;
    if (mapping->start + mapping->size <= address) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low;
}

struct slot *slots_find(const struct slots *slots, CUdeviceptr address) {
  const size_t index = index_of(slots, address);
  return index < slots->count && slots->all[index]->mapping.start <= address ? slots->all[index] : NULL;
}

static size_t available_memory(void) {
  size_t available = 0;
  size_t total = 0;
  return REAL(cuMemGetInfo_v2)(&available, &total) == CUDA_SUCCESS ? available : 0;
}

size_t slots_size_for(struct slots *slots, CUdevice ordinal, size_t size) {
  struct device *device = &slots->devices[ordinal];
  if (!device->page) device->page = mapping_page(ordinal);
  if (!device->page || size > SIZE_MAX / 2) return 0;
  return (size + device->page - 1) / device->page * device->page;
}

static CUresult map_for_all_users(struct slots *slots, struct mapping *mapping) {
  CUresult result = mapping_create(&slots->space, mapping);
  for (CUdevice peer = 0; result == CUDA_SUCCESS && peer < DEVICE_LIMIT; peer++) {
    if (!(slots->devices[mapping->device].peers >> peer & 1)) continue;
    result = mapping_set_access(mapping, peer, CU_MEM_ACCESS_FLAGS_PROT_READWRITE);
    if (result != CUDA_SUCCESS) mapping_destroy(&slots->space, mapping);
  }
  return result;
}

static bool has_room(struct slots *slots, struct device *device, size_t size, size_t mapped, enum reason *reason) {
  const size_t available = available_memory();
  if (available > device->memory) device->memory = available;
  *reason = REASON_CAP;
  if (slots->count == SLOT_LIMIT || device->slots > device->memory / PADDING_SHARE / device->page) return false;
  *reason = REASON_MEMORY_SHORT;
  const bool wasteful = mapped - size > size / PADDING_SHARE;
  return available >= mapped + (wasteful ? device->memory / RESERVE_SHARE : 0);
}

struct slot *slots_create(struct slots *slots, CUdevice ordinal, size_t size, enum reason *reason) {
  const int64_t began = nanoseconds();
  struct device *device = &slots->devices[ordinal];
  struct mapping mapping = {.size = slots_size_for(slots, ordinal, size), .device = ordinal};
  if (!has_room(slots, device, size, mapping.size, reason)) return NULL;
  struct slot *slot = malloc(sizeof *slot);
  const CUresult result = slot ? map_for_all_users(slots, &mapping) : CUDA_ERROR_OUT_OF_MEMORY;
  if (result != CUDA_SUCCESS) {
    *reason = result == CUDA_ERROR_OUT_OF_MEMORY ? REASON_MEMORY_SHORT : REASON_UNSUPPORTED;
    free(slot);
    return NULL;
  }
  *slot = (struct slot){.mapping = mapping, .creation_ns = nanoseconds() - began};
  const size_t index = index_of(slots, mapping.start);
  for (size_t i = slots->count++; i > index; i--) slots->all[i] = slots->all[i - 1];
  slots->all[index] = slot;
  device->slots++;
  return slot;
}

void slots_destroy(struct slots *slots, struct slot *slot) {
  for (size_t i = index_of(slots, slot->mapping.start) + 1; i < slots->count; i++) slots->all[i - 1] = slots->all[i];
  slots->count--;
  slots->devices[slot->mapping.device].slots--;
  mapping_destroy(&slots->space, &slot->mapping);
  free(slot);
}

void slots_share(struct slots *slots, CUdevice device, CUdevice peer, bool allowed) {
  if (device == peer || device >= DEVICE_LIMIT || peer >= DEVICE_LIMIT) return;
  const uint64_t bit = UINT64_C(1) << peer;
  uint64_t *peers = &slots->devices[device].peers;
  *peers = allowed ? *peers | bit : *peers & ~bit;
  const int access = allowed ? CU_MEM_ACCESS_FLAGS_PROT_READWRITE : CU_MEM_ACCESS_FLAGS_PROT_NONE;
  for (size_t i = 0; i < slots->count; i++) {
    if (slots->all[i]->mapping.device == device) mapping_set_access(&slots->all[i]->mapping, peer, access);
  }
}

uint64_t slots_users(const struct slots *slots, CUdevice device) {
  return slots->devices[device].peers | (UINT64_C(1) << device);
}

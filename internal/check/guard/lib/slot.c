#include "slot.h"

#include <stdlib.h>
#include <string.h>

#include "budget.h"
#include "driver.h"
#include "placement.h"
#include "queued.h"

enum {
  // Shares of a device's memory, as divisors. Several tests run on one device, so each may waste little.
  PADDING_SHARE = 16,  // the most that padding may take, at a page for each slot
  IDLE_SHARE = 64,     // the most that idle slots may hold
  RESERVE_SHARE = 8,   // with less than this free, the guard pads no allocation to much more than its size
};

struct device {
  size_t memory, slots, idle_bytes;
  uint64_t peers;
  struct slot_queue idle;  // oldest first
};

static struct device devices[DEVICE_LIMIT];
static struct slot *slots[SLOT_LIMIT];
static size_t count;

// Returns the index of the first slot that ends after the address.
static size_t index_of(CUdeviceptr address) {
  size_t low = 0;
  for (size_t high = count; low < high;) {
    const size_t middle = (low + high) / 2;
    if (slots[middle]->mapping.start + slots[middle]->mapping.size <= address) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low;
}

struct slot *slot_find(CUdeviceptr address) {
  const size_t index = index_of(address);
  return index < count && slots[index]->mapping.start <= address ? slots[index] : NULL;
}

size_t slot_count(void) { return count; }

struct slot *slot_at(size_t index) { return slots[index]; }

static void stop_idling(struct slot *slot) {
  struct device *device = &devices[slot->mapping.device];
  TAILQ_REMOVE(&device->idle, slot, queue);
  device->idle_bytes -= slot->mapping.size;
  slot->state = SLOT_LIVE;
}

void slot_destroy(struct slot *slot) {
  queued_finish();
  if (slot->state == SLOT_IDLE) stop_idling(slot);
  for (size_t i = index_of(slot->mapping.start) + 1; i < count; i++) slots[i - 1] = slots[i];
  count--;
  devices[slot->mapping.device].slots--;
  mapping_destroy(&slot->mapping);
  free(slot);
}

bool slot_destroy_idle(void) {
  const size_t before = count;
  for (size_t i = count; i-- > 0;) {
    if (slots[i]->state == SLOT_IDLE) slot_destroy(slots[i]);
  }
  return count < before;
}

void slot_recycle(struct slot *slot) {
  struct device *device = &devices[slot->mapping.device];
  const size_t limit = device->memory / IDLE_SHARE;
  if (slot->mapping.size > limit) {
    slot_destroy(slot);
    return;
  }
  while (device->idle_bytes + slot->mapping.size > limit) slot_destroy(TAILQ_FIRST(&device->idle));
  if (TAILQ_EMPTY(&device->idle)) TAILQ_INIT(&device->idle);
  TAILQ_INSERT_TAIL(&device->idle, slot, queue);
  device->idle_bytes += slot->mapping.size;
  slot->state = SLOT_IDLE;
}

static CUresult map_for_all_users(struct mapping *mapping) {
  CUresult result = mapping_create(mapping);
  for (CUdevice peer = 0; result == CUDA_SUCCESS && peer < DEVICE_LIMIT; peer++) {
    if (!(devices[mapping->device].peers >> peer & 1)) continue;
    result = mapping_set_access(mapping, peer, CU_MEM_ACCESS_FLAGS_PROT_READWRITE);
    if (result != CUDA_SUCCESS) mapping_destroy(mapping);
  }
  return result;
}

static struct slot *create(struct mapping mapping, enum reason *reason) {
  const int64_t began = nanoseconds();
  struct slot *slot = malloc(sizeof *slot);
  const CUresult result = slot ? map_for_all_users(&mapping) : CUDA_ERROR_OUT_OF_MEMORY;
  if (result != CUDA_SUCCESS) {
    *reason = result == CUDA_ERROR_OUT_OF_MEMORY ? REASON_MEMORY_SHORT : REASON_UNSUPPORTED;
    free(slot);
    return NULL;
  }
  *slot = (struct slot){.mapping = mapping, .creation_ns = nanoseconds() - began, .state = SLOT_LIVE};
  const size_t index = index_of(mapping.start);
  for (size_t i = count++; i > index; i--) slots[i] = slots[i - 1];
  slots[index] = slot;
  devices[mapping.device].slots++;
  return slot;
}

static bool at_cap(const struct device *device, size_t page) {
  return count == SLOT_LIMIT || device->slots > device->memory / PADDING_SHARE / page;
}

struct slot *slot_take(CUdevice ordinal, size_t size, enum reason *reason) {
  struct device *device = &devices[ordinal];
  const size_t page = mapping_page(ordinal);
  *reason = REASON_UNSUPPORTED;
  if (!page || size > SIZE_MAX / 2) return NULL;
  const size_t mapped = (size + page - 1) / page * page;

  struct slot *slot = NULL;
  TAILQ_FOREACH (slot, &device->idle, queue) {
    if (slot->mapping.size == mapped) {
      stop_idling(slot);
      return slot;
    }
  }

  *reason = REASON_CAP;
  if (at_cap(device, page)) {
    if (TAILQ_EMPTY(&device->idle)) return NULL;
    slot_destroy(TAILQ_FIRST(&device->idle));
  }

  size_t available = 0;
  *reason = REASON_UNSUPPORTED;
  if (REAL(cuMemGetInfo_v2)(&available, &device->memory) != CUDA_SUCCESS) return NULL;
  if (available < mapped + (device->memory / RESERVE_SHARE)) {
    slot_destroy_idle();
    *reason = REASON_MEMORY_SHORT;
    if (mapped - size > size / PADDING_SHARE) return NULL;
  }
  return create((struct mapping){.size = mapped, .device = ordinal}, reason);
}

struct slot *slot_take_refilled(CUdevice device, size_t size, unsigned char unwanted) {
  struct slot *slot = NULL;
  TAILQ_FOREACH (slot, &devices[device].idle, queue) {
    const struct allocation *last = &slot->allocation;
    if (!last->refilled || last->size != size || last->pattern == unwanted) continue;
    if (last->start != place(&slot->mapping, size)) continue;  // The alignment has changed since.
    stop_idling(slot);
    return slot;
  }
  return NULL;
}

void slot_share(CUdevice device, CUdevice peer, bool allowed) {
  if (device == peer || device >= DEVICE_LIMIT || peer >= DEVICE_LIMIT) return;
  const uint64_t bit = UINT64_C(1) << peer;
  devices[device].peers = allowed ? devices[device].peers | bit : devices[device].peers & ~bit;
  const int access = allowed ? CU_MEM_ACCESS_FLAGS_PROT_READWRITE : CU_MEM_ACCESS_FLAGS_PROT_NONE;
  for (size_t i = 0; i < count; i++) {
    if (slots[i]->mapping.device == device) mapping_set_access(&slots[i]->mapping, peer, access);
  }
}

uint64_t slot_users(CUdevice device) { return devices[device].peers | (UINT64_C(1) << device); }

void slot_after_fork(void) {
  count = 0;
  memset(devices, 0, sizeof devices);
}

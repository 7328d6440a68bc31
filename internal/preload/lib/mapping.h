// Device memory with unmapped address space on both sides. This is all that the heap asks of the driver's allocator.
#pragma once

#include <stdbool.h>

#include "cuda.h"

struct mapping {
  CUdeviceptr start;
  size_t size;
  size_t gap;  // on each side
  CUdevice device;
};

// The addresses of this many destroyed mappings are held back. They cost no memory, but 2 TiB of address space.
enum { HELD_LIMIT = 1024 };

struct address_space {
  enum { SPACE_UNTRIED, SPACE_AMPLE, SPACE_SCARCE } extent;
  struct mapping held[HELD_LIMIT];
  size_t next_held;
};

// Returns the size of which a mapping on the device is a multiple, or 0 if the device can't map memory.
size_t mapping_page(CUdevice device);

// Completes a mapping whose size and device are given.
CUresult mapping_create(struct address_space *space, struct mapping *mapping);

// Gives the memory back, which may wait for the device. Its addresses are held, so that a use of them faults.
void mapping_destroy(struct address_space *space, const struct mapping *mapping);

// Gives the addresses that are held back to the driver, and reports whether there were any.
bool mapping_release_held(struct address_space *space);

CUresult mapping_set_access(const struct mapping *mapping, CUdevice device, int access);

// Returns an address beside the mapping at which nothing is ever mapped.
CUdeviceptr mapping_gap(const struct mapping *mapping);

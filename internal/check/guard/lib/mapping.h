// Device memory with unmapped address space on both sides. The caller holds the heap's lock.
#pragma once

#include "cuda.h"

struct mapping {
  CUdeviceptr start;
  size_t size;
  CUdevice device;
};

// Returns the size of which a mapping on the device is a multiple, or 0 if the device can't map memory.
size_t mapping_page(CUdevice device);

// Fills in the start of a mapping whose size and device are given.
CUresult mapping_create(struct mapping *mapping);

// Gives the memory back. Its addresses stay reserved for a while, so that a use of them faults.
void mapping_destroy(const struct mapping *mapping);

CUresult mapping_set_access(const struct mapping *mapping, CUdevice device, int access);

// Returns an address beside the mapping at which nothing is ever mapped.
CUdeviceptr mapping_gap(const struct mapping *mapping);

// What an address is to the program. The driver knows only a slot's mapping, and would take its padding for part of the
// allocation. The caller does not hold the lock.
#pragma once

#include "slots.h"

struct place {
  // If the address lies in padding or in freed memory, the size is 0, and the start is an address that is not mapped.
  struct allocation allocation;
  CUcontext context;  // NULL for stream-ordered memory, as the driver has it
};

// Returns false if the address is not the guard's.
bool address_describe(CUdeviceptr address, struct place *place);

// The driver refuses a copy or a fill that leaves its allocation. These report whether one stays inside, or is none of
// the guard's business. A description that is NULL is left for the driver to judge.
bool range_fits(CUdeviceptr start, size_t size);
bool rows_fit(CUdeviceptr start, size_t pitch, size_t width, size_t rows);
bool copy_fits(CUdeviceptr to, CUdeviceptr from, size_t size);
bool copies_fit(const CUdeviceptr *to, const CUdeviceptr *from, const size_t *sizes, size_t count);
bool copy_2d_fits(const CUDA_MEMCPY2D *copy);
bool copy_3d_fits(const CUDA_MEMCPY3D *copy);
bool copies_3d_fit(const CUDA_MEMCPY3D_BATCH_OP *copies, size_t count);
bool set_node_fits(const CUDA_MEMSET_NODE_PARAMS *set);
bool node_fits(const CUgraphNodeParams *node);

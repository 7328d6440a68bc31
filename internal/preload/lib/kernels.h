// The guard's own kernels, which the driver compiles for whatever GPU there is. Their context is current in each call.
#pragma once

#include <stdbool.h>

#include "cuda.h"

struct kernels {
  enum { KERNELS_UNTRIED, KERNELS_LOADED, KERNELS_UNAVAILABLE } state;
  CUfunction check, fill_shared;
  CUdeviceptr damage;  // what the check has found
  bool checked;        // since that was last read
  int multiprocessors, shared_bytes;
};

// Loading waits for the device.
void kernels_load(struct kernels *kernels, CUdevice device);

// An allocation, and so many bytes of padding on either side, which should hold the pattern.
struct layout {
  uint64_t start, size, before, after, pattern;
};

// Queues a check of the padding, and reports whether it could.
bool kernels_check(struct kernels *kernels, struct layout layout, CUstream stream);

// Records the damage that checks have found. It waits for the stream, and any check in another must have ended.
void kernels_collect(struct kernels *kernels, CUstream stream);

// Queues a kernel that leaves 0xFF in all the shared memory of the device, and reports whether it could.
bool kernels_fill_shared(const struct kernels *kernels, CUstream stream);

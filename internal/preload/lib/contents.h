// Where in its slot an allocation lies, what it and its padding are filled with, and the check that this is still so.
// The caller holds the lock, and the slot's context is current.
#pragma once

#include "slots.h"

// CUDA promises 256, and that a texture can be bound to the memory, which takes this.
enum { DRIVER_ALIGNMENT = 512 };

// Returns the start of an allocation in the mapping.
CUdeviceptr contents_place(const struct mapping *mapping, size_t size);

// Returns the byte for an allocation's padding, given that of the allocation before it, or 0 for the first.
unsigned char contents_pattern_after(unsigned char previous);

// These queue their work in a stream. The first two fill the padding and the allocation, in that order.
CUresult contents_pad(const struct slot *slot, CUstream stream);
CUresult contents_blank(const struct slot *slot, CUstream stream);
// This checks the padding near the allocation, for kernels_collect. It returns false if it can't.
bool contents_queue_check(const struct slot *slot, CUstream stream);

// Reads the padding back in the guard's stream, and records a write to it: to all of it if thorough, or else to the
// part near the allocation. So it does with the start of a freed allocation that is blank. The kernel may be NULL.
void contents_check(struct slot *slot, bool thorough, const char *kernel);

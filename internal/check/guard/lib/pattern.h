// What new memory and its padding are filled with, and the check that the padding still holds it.
// The caller holds the heap's lock, and the allocation's context is current.
#pragma once

#include "slot.h"

// Returns the byte for an allocation's padding, given that of the allocation before it, or 0 for the first.
unsigned char pattern_after(unsigned char previous);

// The sizes of the padding that is near an allocation.
struct padding {
  size_t before, after;
};
struct padding pattern_near(const struct slot *slot);

// Queues the fill on the stream.
CUresult pattern_fill(const struct slot *slot, CUstream stream);

// Records a write to the padding: to all of it if thorough, or else to the part near the allocation.
// The kernel's name may be NULL.
void pattern_check(struct slot *slot, CUstream stream, bool thorough, const char *kernel);

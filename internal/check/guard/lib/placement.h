// Where in its mapping an allocation lies.
#pragma once

#include "mapping.h"

// Returns the allocation's start. The caller holds the heap's lock.
CUdeviceptr place(const struct mapping *mapping, size_t size);

// A kernel's shared memory holds what the kernel before it left there, which is mostly zeros or its own earlier values.
// The guard leaves 0xFF there, so that a result which depends on unwritten shared memory shows it.
#pragma once

#include "streams.h"

// Returns a kernel's name, or NULL. A launch takes either kind of handle. Drivers before CUDA 12.3 give no names.
const char *kernel_name(CUfunction kernel);

// Queues the fill if it is due before this launch. The caller holds the lock, and the stream's context is current.
void shared_memory_fill(const struct stream *stream, CUfunction handle, unsigned dynamic_bytes);

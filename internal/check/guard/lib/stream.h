// Sees whether the program's work goes to more than one stream.
#pragma once

#include "context.h"

// Returns a number for a stream that is not NULL. The default stream of each thread has its own.
uintptr_t stream_identity(CUstream stream);

// Notes work before the driver gets it, since that call may hang.
void stream_gets_work(CUstream stream);

// Returns how many calls have given the GPU work.
uint64_t stream_work_so_far(void);

// Returns the stream that has had all the program's work, if there is one in this context that this thread can name.
CUstream stream_only(const struct context *context);

// After either of these, no stream is the only one.
void stream_destroyed(CUstream stream);
void stream_context_ended(const struct context *context);

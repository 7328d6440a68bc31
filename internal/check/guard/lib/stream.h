// Sees whether the program's work goes to more than one stream.
#pragma once

#include "cuda.h"

// Returns a number for a stream that is not NULL. The default stream of each thread has its own.
uintptr_t stream_identity(CUstream stream);

// Notes work before the driver gets it, since that call may hang.
void stream_gets_work(CUstream stream);

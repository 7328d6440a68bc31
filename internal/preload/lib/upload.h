// A copy from pageable memory to the GPU may return as soon as the driver has taken the data, which arrives later. But
// the driver first waits for the stream, unless the call is asynchronous and the copy is small, and so it would outlast
// a hold. Such a copy is therefore made in two parts, with the hold between them.
#pragma once

#include <stdbool.h>

#include "driver.h"

struct upload {
  CUdeviceptr to;
  word from;
  size_t size;
  bool waits;  // for the earlier work of its stream
};

// Reports whether a call with these arguments is such a copy, and a valid one, and if so describes it.
bool upload_of(enum call call, const word *arguments, struct upload *upload);

// Does all that the copy may wait for, and leaves its last part in the description. Both report whether they could.
bool upload_begin(struct upload *upload, CUstream stream);
bool upload_end(const struct upload *upload, CUstream stream);

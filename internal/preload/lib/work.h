// What happens around each call that gives the GPU work, or waits for it. The caller does not hold the lock.
#pragma once

#include "streams.h"

// A launch of a kernel, or with none of a graph.
struct launch {
  CUfunction kernel;
  struct dimensions dimensions;
  void **arguments;  // or NULL
  bool overlaps;     // it may begin before the kernel ahead of it ends, so nothing may come between them
};

// Comes before the driver gets the work, since that call may hang. The launch is NULL for other work. Its result, which
// may be NULL, is for work_end.
struct stream *work_begin(CUstream handle, const struct launch *launch);
void work_end(struct stream *stream);

// A wait for a stream, for a whole context if the stream is NULL, or for something else if both are.
struct wait {
  CUcontext context;
  CUstream stream;
  uint64_t began;
};

struct wait wait_begin(CUcontext context, CUstream stream);

// Returns the result, which the program is about to see.
CUresult wait_end(struct wait wait, CUresult result);

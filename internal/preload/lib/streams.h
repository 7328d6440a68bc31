// Follows which of the program's streams are busy, without ever waiting for one. The guard unmaps memory and reads it
// back only while none is, since either may wait for the program's work.
//
// A moment is a number that grows with each piece of work. The caller holds the lock.
#pragma once

#include <sys/queue.h>

#include "context.h"

// A stream that may have unfinished work.
struct stream {
  CUstream handle;
  uintptr_t identity;  // 0 once it is destroyed
  struct context *context;
  uint64_t first, latest;  // the moments of that work
  uint64_t fills_awaited;
  int calls;  // that are giving it work just now
  LIST_ENTRY(stream) link;
};

// Returns a number for a stream that is not NULL. The default stream of each thread has its own. It needs no lock.
uintptr_t stream_identity(CUstream handle);

// Work goes into a stream between these two, and comes after every fill of the guard's. The lock may be released in
// between. The first returns NULL if memory has run out, and the second is then not due.
struct stream *streams_begin(struct context *context, CUstream handle);
void streams_end(struct stream *stream);

uint64_t streams_now(void);

// Asks the driver which streams have finished.
void streams_poll(void);

// Reports whether the work up to a moment is known to have ended. Up to moment 0 there is none.
bool streams_reached(uint64_t moment);

// Reports whether all work is known to have ended, and no graph is being captured.
bool streams_idle(void);

// Asks the driver, and reports whether any other stream is busy.
bool streams_busy_beside(const struct stream *stream);

// Notes the end of a wait that began at a moment: for one stream, or for the whole context if the handle is NULL.
void streams_waited(const struct context *context, CUstream handle, uint64_t moment);

void streams_destroying(CUstream handle);
void streams_after_fork(void);

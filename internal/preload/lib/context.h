// The contexts in which the program has allocated or worked, and the stream that the guard has in each.
//
// The guard fills new memory in its own stream, and the host does not wait for that. Each of the program's streams
// waits, on the GPU, before its next piece of work. The guard's stream waits for nothing, so this can't hang, and ties
// none of the program's streams to another.
//
// The caller holds the lock, unless a comment says otherwise.
#pragma once

#include <stdbool.h>

#include "kernels.h"

// Beyond these numbers a device or a context goes unguarded. A set of devices fits in 64 bits.
enum { DEVICE_LIMIT = 64, CONTEXT_LIMIT = 256 };

#define EVERY_DEVICE UINT64_MAX

struct context {
  CUcontext handle;  // NULL in a free entry
  CUdevice device;
  CUstream stream;
  uint64_t latest_fill;  // its number among the fills of all contexts, or 0 once it has ended
  CUevent filled;
  uint64_t recorded_fill;  // the one that the event follows
  struct kernels kernels;
};

// Returns a stream's context, or the thread's current one for NULL, or NULL. It needs no lock.
CUcontext context_handle_of(CUstream stream);

// Returns NULL for a context that has not been added.
struct context *context_find(CUcontext handle);

// Returns NULL if the context doesn't work, or if there are too many.
struct context *context_add(CUcontext handle);

void context_forget(struct context *context);

// Returns the context that follows one, the first for NULL, and NULL after the last.
struct context *context_after(const struct context *context);

// Makes a context current until context_leave, which is due only if this succeeds. They need no lock.
bool context_enter(CUcontext handle);
void context_leave(void);

// Returns the fault that has ended the context, as any call of the driver's would, or 0. It does not wait.
CUresult context_fault(const struct context *context);

// Notes that the guard's stream has a fill which the program's next work has to wait for.
void context_filling(struct context *context);

// Makes a stream wait for the fills after the one numbered *awaited, and moves that number on.
void context_await_fills(CUstream stream, uint64_t *awaited);

void context_after_fork(void);

// The contexts in which the program has allocated or worked.
#pragma once

#include <stdbool.h>

#include "cuda.h"

// Beyond these numbers a device or a context goes unguarded. A set of devices fits in 64 bits.
enum { DEVICE_LIMIT = 64, CONTEXT_LIMIT = 256 };

#define EVERY_DEVICE UINT64_MAX

struct context {
  CUcontext handle;  // NULL in a free entry
  CUdevice device;
  CUstream stream;  // the guard's own, which the heap makes and uses under its lock
};

// Returns the thread's current context, or NULL if it has none that works.
struct context *context_current(void);

// Returns NULL for a context that has not been seen.
struct context *context_find(CUcontext handle);

void context_forget(struct context *context);

// Waits for all work on a set of devices. Returns an error if there is any, and a fault before others.
CUresult context_wait(uint64_t devices);

// Makes a context current until context_leave, which is due only if this succeeds.
bool context_enter(CUcontext handle);
void context_leave(void);

void context_after_fork(void);

// The part of the library that serves the tool "streams". It counts the operations of each stream, and holds back
// those that cordon chose. internal/check/streams/ledger.go writes its settings and reads its counts. The caller does
// not hold the lock.
#pragma once

#include <stdbool.h>

#include "driver.h"

// One of these comes before a call of the driver's. For a launch of a graph, the kernel is NULL.
void delays_begin_launch(const char *name, CUstream stream, CUfunction kernel);
// For any other work. It returns true if it has queued that work itself, and the call is then not to be made.
bool delays_begin_work(const char *name, CUstream stream, enum call call, const word *arguments);
// For a call that only waits for the GPU.
void delays_begin_wait(void);

// And this comes after it.
void delays_end(void);

// An event is recorded, so that another stream can wait for some work and yet overtake what follows.
void delays_note_event(void);

// The host or another process can now reach what a stream works on, so even a single stream can be overtaken.
void delays_note_host_access(void);

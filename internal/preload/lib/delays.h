// The part of the library that serves the tool "streams". It counts the operations of each stream, and holds back
// those that cordon chose. internal/check/streams/ledger.go writes its settings and reads its counts. The caller does not
// hold the lock.
#pragma once

#include "cuda.h"

// These two enclose a call that gives a stream work. The kernel is NULL for any other operation.
void delays_begin(const char *call, CUstream stream, CUfunction kernel);
void delays_end(void);

// In place of delays_begin, for a call that only waits for the GPU.
void delays_begin_wait(void);

// An event is recorded, so that another stream can wait for some work and yet overtake what follows.
void delays_note_event(void);

// The host or another process can now reach what a stream works on, so even a single stream can be overtaken.
void delays_note_host_access(void);

// The one lock, which covers the heap and all beneath it, and the list of streams that are being captured into graphs.
// The lock is never held during a wait for the program's work, since every launch takes it.
#pragma once

#include <stdbool.h>

#include "cuda.h"

// During a capture the driver refuses many harmless calls. While a thread holds the lock, it is exempt from that.
void lock(void);
void unlock(void);

// To wait for a device, or to query a stream, during a capture would ruin the graph, so the guard has to know. The
// answer holds for as long as the caller has the lock, or has held off captures.
bool capturing(void);

// No capture begins between these two. They come before and after the lock.
void hold_off_captures(void);
void allow_captures(void);

// The caller of these does not hold the lock. A stream is a number from stream_identity.
void capture_begins(CUcontext context, uintptr_t stream);
void capture_ended(uintptr_t stream);
void captures_end_with(CUcontext context);

void lock_after_fork(void);

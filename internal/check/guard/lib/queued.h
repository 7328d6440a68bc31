// Fills and checks that are queued in the program's own stream, so that nobody waits for them.
//
// Elsewhere the guard waits for the GPU once at each allocation and twice at each free. While other processes use the
// GPU, each wait is for a turn on it, and a program that allocates all the time takes half as long again. If such a
// program has only one stream, that stream's order does what the waiting did.
//
// A check is held back until the next fill, and shares its turn. Launched at the free, it would add a turn to the
// program's next copy or cudaFreeHost, which waits for whatever is in the stream. For the same reason, a small slot is
// refilled right after its check: the next allocation of that size then queues nothing.
//
// The caller of every function but queued_outstanding holds the heap's lock.
#pragma once

#include "slot.h"

// Each of these returns false if it queued nothing, and the caller has to do the work. The allocation's context is
// current, and the program uses only one stream.
bool queued_fill(struct slot *slot, CUstream stream);
bool queued_check(const struct slot *slot);

// Reports whether the GPU may not have finished with something that was queued, or held back.
bool queued_outstanding(void);

// Waits for all that, and records the damage that it found. This is due before a slot is unmapped, or used in any other
// stream.
void queued_finish(void);

// Queues nothing more if this context, which has ended, held the kernels.
void queued_stop(const struct context *context);

void queued_after_fork(void);

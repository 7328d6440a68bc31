// A hold makes a stream late, as CUDA allows any stream to be. The stream waits for a word of host memory, which takes
// none of the GPU's multiprocessors. A thread of ours changes the word when the time is up, and needs neither the
// driver nor a lock for that, so every hold ends whatever the program does.
#pragma once

#include <stdbool.h>

#include "cuda.h"

// Queues a hold in a stream that is not being captured. Returns false if the process has had all that it gets. It
// blocks if the stream's queue is full, so the caller does not hold the lock.
bool hold_queue(CUstream stream);

// Reports whether the latest hold has enough time left to serve for more work behind it.
bool hold_is_fresh(void);

// Notes that a second stream has work, which needs time to overtake a held one.
void hold_for_other_streams(void);

// These two enclose a call that may block. A hold ends sooner while the host is blocked, since that would gain nothing.
// The second may come without the first.
void hold_call_begins(void);
void hold_call_ends(void);

void hold_after_fork(void);

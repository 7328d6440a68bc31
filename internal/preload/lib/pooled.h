// Guesses whether the program cuts its arrays out of one big allocation, inside which no overrun can be seen.
#pragma once

#include <stddef.h>

// Looks at a copy to or from an offset in a guarded allocation. The caller does not hold the lock.
void pooled_sees_copy(size_t allocation_size, size_t offset, size_t size);

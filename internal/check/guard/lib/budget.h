// The time that the guard may spend on being thorough with freed memory. The caller holds the heap's lock.
#pragma once

#include <stdbool.h>
#include <stdint.h>

int64_t nanoseconds(void);
bool budget_remains(void);
void budget_spend(int64_t duration);

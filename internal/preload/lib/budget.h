// The time that the guard may spend on being thorough with freed memory.
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct budget {
  int64_t began, spent, turns;
};

int64_t nanoseconds(void);
bool budget_remains(struct budget *budget);
void budget_spend(struct budget *budget, int64_t duration);

#include "budget.h"

#include <time.h>

enum {
  // This many turns are granted however long they take: while other processes start, one can take 20 ms.
  SURE_TURNS = 16,
  // On a quiet device, enough for 50 frees or more, which is all that most tests make.
  OPENING_NS = 50 * 1000 * 1000,
  // After that, this share of the time since the first free.
  PERCENT = 2,
};

int64_t nanoseconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (now.tv_sec * INT64_C(1000000000)) + now.tv_nsec;
}

bool budget_remains(struct budget *budget) {
  if (!budget->began) budget->began = nanoseconds();
  return budget->turns < SURE_TURNS || budget->spent < OPENING_NS + ((nanoseconds() - budget->began) / 100 * PERCENT);
}

void budget_spend(struct budget *budget, int64_t duration) {
  budget->spent += duration;
  budget->turns++;
}

#include "settings.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "record.h"

static struct settings chosen;

static bool is_true(const char *variable) {
  const char *set = getenv(variable);
  return set && strcmp(set, "true") == 0;
}

static void read_settings(void) {
  const char *only = getenv("CORDON_GUARD_FILL_ONLY");
  chosen.guard = record_wanted();
  chosen.each_launch = is_true("CORDON_GUARD_EACH_LAUNCH");
  chosen.aligned = is_true("CORDON_GUARD_ALIGNED");
  chosen.fill_only = strdup(only ? only : "");
  chosen.fill = chosen.fill_only && !is_true("CORDON_GUARD_NO_FILL");
}

const struct settings *settings(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, read_settings);
  return &chosen;
}

bool settings_fill_before(const char *kernel) {
  if (!settings()->fill) return false;
  if (!*settings()->fill_only) return true;
  uint64_t hash = UINT64_C(0xcbf29ce484222325);  // FNV-1a
  for (; *kernel; kernel++) hash = (hash ^ (unsigned char)*kernel) * UINT64_C(0x100000001b3);
  char digits[sizeof "0123456789abcdef"];
  snprintf(digits, sizeof digits, "%016" PRIx64, hash);
  return strstr(settings()->fill_only, digits) != NULL;
}

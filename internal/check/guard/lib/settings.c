#include "settings.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

static struct settings chosen;

static bool is(const char *variable, const char *value) {
  const char *set = getenv(variable);
  return set && strcmp(set, value) == 0;
}

static void read_settings(void) {
  chosen.each_launch = is("CORDON_GUARD_EACH_LAUNCH", "true");
  chosen.torch_uncached = is("PYTORCH_NO_CUDA_MEMORY_CACHING", "1");
  chosen.cupy_uncached = is("CORDON_CUPY_UNCACHED", "1");
}

const struct settings *settings(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, read_settings);
  return &chosen;
}

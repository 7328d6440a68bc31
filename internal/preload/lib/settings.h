// What cordon chose for this test. guard.go sets the variables, and explains each choice.
#pragma once

#include <stdbool.h>

struct settings {
  bool guard;  // without it, the guard sees no context and so does nothing
  bool each_launch;
  bool aligned;
  bool fill;
  const char *fill_only;  // the hashes of some kernels' names, or "" for every kernel
};

// Reads the environment at the first call, which comes with the first use of the GPU and so after any fork.
const struct settings *settings(void);

// Reports whether shared memory is to be filled before the kernel of this name.
bool settings_fill_before(const char *kernel);

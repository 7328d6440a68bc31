// What cordon chose for this test. guard.go sets the variables, and explains each choice.
#pragma once

#include <stdbool.h>

struct settings {
  bool each_launch;
  // PyTorch's allocator is switched off, so the guard has to do its part in capturing a graph.
  bool torch_uncached;
  // cordon has switched CuPy's pool off, so the frees that it makes are none that the program knows of.
  bool cupy_uncached;
};

// Reads the environment at the first call, which comes with the first use of the GPU and so after any fork.
const struct settings *settings(void);

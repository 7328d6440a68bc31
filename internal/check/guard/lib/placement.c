#include "placement.h"

#include <link.h>
#include <stdbool.h>
#include <string.h>

enum {
  // That of the widest load, which is enough for PyTorch, CuPy and NVIDIA's libraries. With less, stdgpu and CuPy
  // fault on misaligned addresses.
  ALIGNMENT = 16,
  // JAX's compiler, XLA, refuses a buffer with less than the driver's own alignment.
  XLA_ALIGNMENT = 256,
};

static bool xla_loaded;

// Stops at once if no library has been loaded since the last search.
static int look_for_xla(struct dl_phdr_info *library, size_t size, void *first) {
  static unsigned long long loads;
  (void)size;
  if (*(bool *)first && library->dlpi_adds == loads) return 1;
  *(bool *)first = false;
  loads = library->dlpi_adds;
  xla_loaded = strstr(library->dlpi_name, "xla_cuda_plugin") != NULL;
  return xla_loaded;
}

static size_t alignment(void) {
  bool first = true;
  dl_iterate_phdr(look_for_xla, &first);
  return xla_loaded ? XLA_ALIGNMENT : ALIGNMENT;
}

CUdeviceptr place(const struct mapping *mapping, size_t size) {
  return (mapping->start + mapping->size - size) & ~(CUdeviceptr)(alignment() - 1);
}

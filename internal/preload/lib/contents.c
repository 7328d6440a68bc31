#include "contents.h"

#include <link.h>
#include <string.h>

#include "driver.h"
#include "settings.h"

enum {
  // That of the widest load before Blackwell, which is enough for PyTorch, CuPy and NVIDIA's libraries. With less,
  // stdgpu and CuPy fault on misaligned addresses.
  TIGHT_ALIGNMENT = 16,
  // JAX's compiler, XLA, refuses a buffer with less.
  XLA_ALIGNMENT = 256,

  // As a float of any width this is NaN, and as an integer -1: a result that depends on new memory shows it.
  BLANK = 0xFF,
  // Padding holds one of these bytes. As floats they are moderate numbers, which an atomic addition changes, as it
  // would not change NaN. No two allocations in a row have the same, so a copy from one's padding to the other's shows.
  FIRST_PATTERN = 0xBE,
  LAST_PATTERN = 0xC2,

  // How much padding is always checked, and an allocation that can be read with it: such copies cost hardly more
  // than that of one byte.
  NEAR = 4096,
  SMALL = 16384,
  // Padding is shorter than a page, and this is the page of every device so far.
  FAR = 2 << 20,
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
  if (settings()->aligned) return DRIVER_ALIGNMENT;
  bool first = true;
  dl_iterate_phdr(look_for_xla, &first);
  return xla_loaded ? XLA_ALIGNMENT : TIGHT_ALIGNMENT;
}

CUdeviceptr contents_place(const struct mapping *mapping, size_t size) {
  return (mapping->start + mapping->size - size) & ~(CUdeviceptr)(alignment() - 1);
}

unsigned char contents_pattern_after(unsigned char previous) {
  return previous == 0 || previous == LAST_PATTERN ? FIRST_PATTERN : (unsigned char)(previous + 1);
}

static size_t at_most(size_t size, size_t limit) { return size < limit ? size : limit; }

static size_t padding_before(const struct slot *slot) { return slot->allocation.start - slot->mapping.start; }

static size_t padding_after(const struct slot *slot) {
  return slot->mapping.size - padding_before(slot) - slot->allocation.size;
}

static CUresult fill(CUdeviceptr start, unsigned char byte, size_t size, CUstream stream) {
  return size ? REAL(cuMemsetD8Async)(start, byte, size, (word)stream) : CUDA_SUCCESS;
}

CUresult contents_pad(const struct slot *slot, CUstream stream) {
  const struct allocation *allocation = &slot->allocation;
  // To fill a small allocation along with its padding saves a call.
  if (allocation->size < FAR) return fill(slot->mapping.start, slot->pattern, slot->mapping.size, stream);
  const CUresult result = fill(slot->mapping.start, slot->pattern, padding_before(slot), stream);
  if (result != CUDA_SUCCESS) return result;
  return fill(allocation->start + allocation->size, slot->pattern, padding_after(slot), stream);
}

CUresult contents_blank(const struct slot *slot, CUstream stream) {
  return fill(slot->allocation.start, BLANK, slot->allocation.size, stream);
}

bool contents_queue_check(const struct slot *slot, CUstream stream) {
  const struct layout layout = {slot->allocation.start, slot->allocation.size, at_most(padding_before(slot), NEAR),
                                at_most(padding_after(slot), NEAR), slot->pattern};
  return slot->damaged || kernels_check(&slot->context->kernels, layout, stream);
}

// Returns a copy of the memory at an offset from the allocation's start, which lasts until the next call, or NULL.
static const unsigned char *read_back(const struct slot *slot, int64_t offset, size_t size) {
  static unsigned char copy[FAR];
  if (size == 0) return NULL;
  CUstream stream = slot->context->stream;
  CUresult result = REAL(cuMemcpyDtoHAsync_v2)((word)copy, slot->allocation.start + offset, size, (word)stream);
  if (result == CUDA_SUCCESS) result = REAL(cuStreamSynchronize)(stream);
  return record_unchecked(result, NULL) == CUDA_SUCCESS ? copy : NULL;
}

// A stretch of a slot that should hold one byte throughout.
struct stretch {
  int64_t offset;  // from the allocation's start
  size_t size;
  unsigned char byte;
};

// Looks at a copy of the stretch, and records the damaged byte that is nearest to the allocation's start.
static void compare(struct slot *slot, struct stretch stretch, const unsigned char *bytes, const char *kernel) {
  if (!bytes || stretch.size == 0 || slot->damaged) return;
  if (bytes[0] == stretch.byte && memcmp(bytes, bytes + 1, stretch.size - 1) == 0) return;
  const bool backwards = stretch.offset < 0;
  int64_t at = backwards ? (int64_t)stretch.size - 1 : 0;
  while (bytes[at] == stretch.byte) at += backwards ? -1 : 1;
  slot->damaged = true;
  record_damage(slot->allocation.size, stretch.offset + at, kernel);
}

void contents_check(struct slot *slot, bool thorough, const char *kernel) {
  const size_t size = slot->allocation.size;
  const size_t before = at_most(padding_before(slot), thorough ? FAR : NEAR);
  const size_t after = at_most(padding_after(slot), thorough ? FAR : NEAR);
  const size_t inside = slot->freed && slot->blank ? at_most(size, thorough ? FAR : SMALL) : 0;
  const struct stretch stretches[] = {
      {-(int64_t)before, before, slot->pattern}, {(int64_t)size, after, slot->pattern}, {0, inside, BLANK}};
  const bool at_once = size <= SMALL && before + size + after <= FAR;
  const unsigned char *all = at_once ? read_back(slot, -(int64_t)before, before + size + after) : NULL;
  for (size_t i = 0; i < sizeof stretches / sizeof *stretches; i++) {
    const struct stretch stretch = stretches[i];
    compare(slot, stretch, all ? all + before + stretch.offset : read_back(slot, stretch.offset, stretch.size), kernel);
  }
}

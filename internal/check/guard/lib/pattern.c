#include "pattern.h"

#include <string.h>

#include "driver.h"

enum {
  // As a float of any width this is NaN, and as an integer -1: a result that depends on new memory shows it.
  NEW_MEMORY = 0xFF,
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

static size_t padding_before(const struct slot *slot) { return slot->allocation.start - slot->mapping.start; }

static size_t padding_after(const struct slot *slot) {
  return slot->mapping.size - padding_before(slot) - slot->allocation.size;
}

static CUresult fill(CUdeviceptr start, unsigned char byte, size_t size, CUstream stream) {
  return size ? REAL(cuMemsetD8Async)(start, byte, size, (word)stream) : CUDA_SUCCESS;
}

unsigned char pattern_after(unsigned char previous) {
  return previous == 0 || previous == LAST_PATTERN ? FIRST_PATTERN : (unsigned char)(previous + 1);
}

CUresult pattern_fill(const struct slot *slot, CUstream stream) {
  const struct allocation *allocation = &slot->allocation;
  // An allocation that shares one page with its padding is filled twice, which saves a call.
  const bool one_page = allocation->size < FAR;
  CUresult result =
      fill(slot->mapping.start, allocation->pattern, one_page ? slot->mapping.size : padding_before(slot), stream);
  if (result == CUDA_SUCCESS && !one_page) {
    result = fill(allocation->start + allocation->size, allocation->pattern, padding_after(slot), stream);
  }
  return result == CUDA_SUCCESS ? fill(allocation->start, NEW_MEMORY, allocation->size, stream) : result;
}

// Returns a copy of device memory, which lasts until the next call, or NULL.
static const unsigned char *read_back(CUdeviceptr start, size_t size, CUstream stream) {
  static unsigned char copy[FAR];
  if (size == 0) return NULL;
  CUresult result = REAL(cuMemcpyDtoHAsync_v2)((word)copy, start, size, (word)stream);
  if (result == CUDA_SUCCESS) result = REAL(cuStreamSynchronize)(stream);
  record_fault(TRIP_UNCHECKED_FAULT, result, NULL);
  return result == CUDA_SUCCESS ? copy : NULL;
}

// Looks at a copy of the padding at an offset from the allocation's start. Records the nearest damaged byte.
static void compare(struct allocation *allocation, const unsigned char *bytes, int64_t offset, size_t size,
                    const char *kernel) {
  if (!bytes || size == 0 || allocation->damaged) return;
  if (bytes[0] == allocation->pattern && memcmp(bytes, bytes + 1, size - 1) == 0) return;
  int64_t at = offset < 0 ? (int64_t)size - 1 : 0;
  while (bytes[at] == allocation->pattern) at += offset < 0 ? -1 : 1;
  allocation->damaged = true;
  record_damage(allocation->size, offset + at, kernel);
}

static size_t at_most(size_t size, size_t limit) { return size < limit ? size : limit; }

struct padding pattern_near(const struct slot *slot) {
  return (struct padding){at_most(padding_before(slot), NEAR), at_most(padding_after(slot), NEAR)};
}

void pattern_check(struct slot *slot, CUstream stream, bool thorough, const char *kernel) {
  struct allocation *allocation = &slot->allocation;
  const size_t before = at_most(padding_before(slot), thorough && !slot->allocation.only_near ? FAR : NEAR);
  const size_t after = at_most(padding_after(slot), thorough ? FAR : NEAR);
  const size_t size = allocation->size;
  // A small allocation is read back too, which saves a call.
  const bool whole = size <= SMALL && before + size + after <= FAR;
  const unsigned char *bytes = read_back(allocation->start - before, whole ? before + size + after : before, stream);
  compare(allocation, bytes, -(int64_t)before, before, kernel);
  bytes = whole && bytes ? bytes + before + size : read_back(allocation->start + size, after, stream);
  compare(allocation, bytes, (int64_t)size, after, kernel);
}

#include "pooled.h"

#include <link.h>
#include <string.h>

#include "record.h"

enum {
  // No pool that is known takes less from the driver, or aligns its arrays to less.
  LEAST_POOL = 2 << 20,
  ARRAY_ALIGNMENT = 256,
  // An array takes at most this share of its pool, as a divisor.
  ARRAY_SHARE = 64,
  // The guess is made at this many arrays, if most copies so far have looked like a pool's.
  ENOUGH_ARRAYS = 2,
};

static atomic_size_t copies, like_a_pools, arrays, furthest;
static atomic_bool said;

// cordon knows some pools by their library.
static int record_library(struct dl_phdr_info *library, size_t size, void *unused) {
  (void)size;
  (void)unused;
  const char *last_slash = strrchr(library->dlpi_name, '/');
  if (last_slash) record_entry("library\t%s", last_slash + 1);
  return 0;
}

void pooled_sees_copy(size_t allocation_size, size_t offset, size_t size) {
  copies++;
  if (allocation_size < LEAST_POOL || size > allocation_size / ARRAY_SHARE || offset % ARRAY_ALIGNMENT != 0) return;
  like_a_pools++;
  // A copy that begins where another ended is more likely the next part of one array.
  if (offset > furthest) arrays++;
  if (offset + size > furthest) furthest = offset + size;
  if (arrays < ENOUGH_ARRAYS || like_a_pools <= copies / 2 || atomic_exchange(&said, true)) return;
  dl_iterate_phdr(record_library, NULL);
  record_entry("pooled");
}

#include "launches.h"

#include <inttypes.h>
#include <pthread.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "driver.h"
#include "images.h"
#include "launch_log.h"
#include "lock.h"
#include "process.h"
#include "settings.h"

enum {
  // A test that launches a kernel in more ways than this is looping over sizes, and the first ones stand for the rest.
  WAYS = 16,
  // Few kernels have more parameters, and their sizes and pointers come first.
  PARAMETERS = 32,
  // An argument below this is taken for a size or an index. Seeds, addresses and floats are mostly above it.
  SMALL = 1 << 24,
  WARP = 32,
};

// One way to launch a kernel.
struct way {
  struct dimensions dimensions;
  uint32_t sizes;   // a hash of those among its arguments, or 0 if they are not known
  uint32_t uneven;  // how many of those leave a part of a warp idle
};

struct handle {
  const void *address;
  const char *image;
  char *name;  // NULL for a module or a library
  bool portable, in_graph;
  int parameters;  // -1 until the driver has been asked
  size_t parameter_sizes[PARAMETERS];
  uint64_t period;  // of the log, in which these ways were added to it
  int way_count;
  struct way ways[WAYS];
};

// The periods count from 1 here, so that 0 is none.
static struct {
  pthread_mutex_t lock;
  void *handles;  // a tree of search.h
  uint64_t graph_period;
  _Atomic uint64_t unknown_period, asynchronous_period;
  _Atomic bool host_access;
} state = {.lock = PTHREAD_MUTEX_INITIALIZER};

static uint64_t period(void) { return launch_log()->period + 1; }

static int by_address(const void *a, const void *b) {
  const uintptr_t x = (uintptr_t)*(const void *const *)a;
  const uintptr_t y = (uintptr_t)*(const void *const *)b;
  return (x > y) - (x < y);
}

static struct handle *find(const void *address) {
  struct handle **found = (struct handle **)tfind((const void *)&address, &state.handles, by_address);
  return found ? *found : NULL;
}

// The driver gives out an address again once its module is unloaded. Some programs ask for a handle at every launch.
static void remember(const void *address, const char *image, const char *name, bool portable) {
  struct handle *handle = find(address);
  if (handle && handle->image == image && handle->name && name && strcmp(handle->name, name) == 0) return;
  if (!handle) handle = calloc(1, sizeof *handle);
  if (!handle) return;
  char *old_name = handle->name;
  *handle = (struct handle){address, image, name ? strdup(name) : NULL, portable, .parameters = -1};
  free(old_name);
  tsearch(handle, &state.handles, by_address);
}

void launches_loaded(const void *module, const char *image) {
  pthread_mutex_lock(&state.lock);
  remember(module, image, NULL, false);
  pthread_mutex_unlock(&state.lock);
}

void launches_derived(const void *handle, const void *from, const char *name, bool portable) {
  if (!launch_log()) return;
  pthread_mutex_lock(&state.lock);
  const struct handle *source = find(from);
  if (!name && source) name = source->name;
  remember(handle, source ? source->image : NULL, name, portable);
  pthread_mutex_unlock(&state.lock);
}

static void ask_for_parameters(struct handle *kernel) {
  cuFuncGetParamInfo_type *ask = kernel->portable ? REAL(cuKernelGetParamInfo) : REAL(cuFuncGetParamInfo);
  size_t offset = 0;
  int i = 0;
  while (i < PARAMETERS && ask((CUfunction)kernel->address, i, &offset, &kernel->parameter_sizes[i]) == 0) i++;
  kernel->parameters = i;
}

static uint32_t mix(uint32_t hash, uint64_t value) {
  for (int shift = 0; shift < 64; shift += 8) hash = (hash ^ (uint8_t)(value >> shift)) * 0x01000193U;  // FNV-1a
  return hash;
}

// Hashes what a change to host code alters in a launch, and another run does not: small whole numbers, and the size of
// each guarded allocation with the place in it that an argument points to. A struct is passed over, for its padding.
static void add_sizes(struct way *way, struct handle *kernel, void **arguments) {
  if (!arguments || !settings()->guard) return;
  uint32_t hash = 0x811C9DC5U;
  lock();
  if (kernel->parameters < 0) ask_for_parameters(kernel);
  for (int i = 0; i < kernel->parameters; i++) {
    uint64_t value = 0;
    if (kernel->parameter_sizes[i] != sizeof(uint32_t) && kernel->parameter_sizes[i] != sizeof value) continue;
    memcpy(&value, arguments[i], kernel->parameter_sizes[i]);
    const struct slot *slot = slots_find(&process_heap()->slots, value);
    if (slot) {
      hash = mix(mix(hash, slot->allocation.size), value - slot->allocation.start);
      way->uneven += slot->allocation.size % WARP != 0;
    } else {
      hash = mix(hash, value < SMALL ? value : SMALL);
      way->uneven += value < SMALL && value % WARP != 0;
    }
  }
  unlock();
  way->sizes = hash | 1;
}

static void add_way(struct handle *kernel, struct way way) {
  if (kernel->period != period()) kernel->way_count = 0;
  kernel->period = period();
  for (int i = 0; i < kernel->way_count; i++) {
    if (memcmp(&kernel->ways[i], &way, sizeof way) == 0) return;
  }
  if (kernel->way_count == WAYS) return;
  kernel->ways[kernel->way_count++] = way;
  const unsigned *grid = way.dimensions.grid;
  const unsigned *block = way.dimensions.block;
  launch_log_add("launch\t%s\t%ux%ux%u\t%ux%ux%u\t%u\t%" PRIx32 "\t%" PRIu32 "\t%s\n",
                 kernel->image ? kernel->image : "unknown\t\t0\t0", grid[0], grid[1], grid[2], block[0], block[1],
                 block[2], way.dimensions.shared_bytes, way.sizes, way.uneven, kernel->name);
}

void launches_add(CUfunction kernel, const struct dimensions *dimensions, void **arguments, bool in_graph,
                  const void *caller) {
  if (!launch_log()) return;
  pthread_mutex_lock(&state.lock);
  struct handle *known = find(kernel);
  const bool named = known && known->name;
  if (named) {
    struct way way = {.dimensions = *dimensions};
    add_sizes(&way, known, arguments);
    add_way(known, way);
    known->in_graph |= in_graph;
    if (in_graph) state.graph_period = period();
  }
  pthread_mutex_unlock(&state.lock);
  // NVIDIA's libraries load some kernels by private calls of the driver, and those are not the project's.
  if (!named && !is_vendors_code(caller) && atomic_exchange(&state.unknown_period, period()) != period())
    launch_log_add("unknown\n");
}

static void add_if_in_graph(const void *node, VISIT visit, int depth) {
  struct handle *kernel = *(struct handle *const *)node;
  (void)depth;
  if ((visit == postorder || visit == leaf) && kernel->in_graph) add_way(kernel, kernel->ways[0]);
}

// A kernel counts for the test that puts it into a graph. One that builds none may be launching any earlier test's.
void launches_add_graph(void) {
  if (!launch_log()) return;
  launches_add_asynchronous();
  pthread_mutex_lock(&state.lock);
  if (state.graph_period != period()) twalk(state.handles, add_if_in_graph);
  state.graph_period = period();
  pthread_mutex_unlock(&state.lock);
}

void launches_add_asynchronous(void) {
  if (launch_log() && atomic_exchange(&state.asynchronous_period, period()) != period())
    launch_log_add("asynchronous\n");
}

void launches_add_host_access(void) {
  state.host_access = true;
  launches_add_asynchronous();
}

void launches_add_work(const char *call) {
  if (state.host_access && strstr(call, "Memcpy") && strstr(call, "Async")) launches_add_asynchronous();
}

// A child can't use its parent's handles.
static void after_fork(void) { state = (__typeof__(state)){.lock = PTHREAD_MUTEX_INITIALIZER}; }

__attribute__((constructor)) static void on_load(void) { pthread_atfork(NULL, NULL, after_fork); }

#include "queued.h"

#include "driver.h"
#include "pattern.h"

enum {
  // To load the kernels takes as long as about this many waits would. Most tests never get so far.
  WORTH_LOADING = 64,
  // The fill kernel has a thread for each byte. Beyond this size the driver's own fill is faster.
  SMALL = 64 << 10,
  THREADS = 256,
};

// Both kernels take an allocation's start and size, the sizes of the padding before and after it, the padding's byte,
// and where to report damage. The driver compiles them for whatever GPU there is.
#define KERNEL(name)                                                                                        \
  ".visible .entry " #name                                                                                  \
  "(.param .u64 start, .param .u64 size, .param .u64 before, .param .u64 after, .param .u64 pattern,\n"     \
  "  .param .u64 damage) {\n"                                                                               \
  "  .reg .u64 %start, %size, %before, %after, %pattern, %damage, %offset, %end, %byte, %address;\n"        \
  "  .reg .u32 %block, %width, %thread;\n"                                                                  \
  "  .reg .pred %p;\n"                                                                                      \
  "  ld.param.u64 %start, [start]; ld.param.u64 %size, [size]; ld.param.u64 %before, [before];\n"           \
  "  ld.param.u64 %after, [after]; ld.param.u64 %pattern, [pattern]; ld.param.u64 %damage, [damage];\n"     \
  "  mov.u32 %block, %ctaid.x; mov.u32 %width, %ntid.x; mov.u32 %thread, %tid.x;\n"                         \
  "  mad.lo.u32 %thread, %block, %width, %thread;\n"                                                        \
  "  cvt.u64.u32 %offset, %thread; sub.s64 %offset, %offset, %before;  // this thread's byte, from start\n" \
  "  add.s64 %end, %size, %after;\n"

// clang-format off
static const char kernels[] =
    ".version 7.0\n.target sm_52\n.address_size 64\n"

    KERNEL(cordon_guard_fill)
    "  setp.ge.s64 %p, %offset, %end; @%p ret;\n"
    "  setp.lt.u64 %p, %offset, %size; selp.u64 %byte, 0xFF, %pattern, %p;\n"
    "  add.s64 %address, %start, %offset; st.global.u8 [%address], %byte;\n"
    "  ret; }\n"

    KERNEL(cordon_guard_check)
    "  setp.ge.s64 %p, %offset, 0; @%p add.s64 %offset, %offset, %size;  // step over the allocation itself\n"
    "  setp.ge.s64 %p, %offset, %end; @%p ret;\n"
    "  add.s64 %address, %start, %offset; ld.global.u8 %byte, [%address];\n"
    "  setp.ne.u64 %p, %byte, %pattern; @%p st.global.v2.u64 [%damage], {%size, %offset};\n"
    "  ret; }\n";
// clang-format on

// The check kernel writes this, in host memory. A size of 0 means that it has found nothing.
struct damage {
  uint64_t size;
  int64_t offset;
};

// An allocation as the kernels see it.
struct layout {
  uint64_t start, size, before, after, pattern;
};

static struct {
  enum { UNLOADED, LOADED, STOPPED } state;
  CUcontext context;
  CUfunction fill, check;
  volatile struct damage *damage;
  size_t held_count;
  atomic_bool outstanding;
} queue;

// Freed allocations whose checks are yet to be launched. A slot has one at most, since its next fill launches them all.
static struct layout held[SLOT_LIMIT];

static bool load(CUcontext context) {
  void *module = NULL;
  void *damage = NULL;
  if (REAL(cuModuleLoadData)((word)&module, (word)kernels) != CUDA_SUCCESS ||
      REAL(cuModuleGetFunction)(&queue.fill, module, "cordon_guard_fill") != CUDA_SUCCESS ||
      REAL(cuModuleGetFunction)(&queue.check, module, "cordon_guard_check") != CUDA_SUCCESS ||
      REAL(cuMemAllocHost_v2)(&damage, sizeof(struct damage)) != CUDA_SUCCESS) {
    return false;
  }
  queue.context = context;
  queue.damage = damage;
  queue.damage->size = 0;
  return true;
}

static bool ready(const struct slot *slot) {
  if (queue.state == UNLOADED && record()->recycled >= WORTH_LOADING) {
    queue.state = load(slot->allocation.context->handle) ? LOADED : STOPPED;
  }
  return queue.state == LOADED;
}

static struct layout layout_of(const struct slot *slot) {
  const struct allocation *allocation = &slot->allocation;
  const struct padding padding = pattern_near(slot);
  return (struct layout){allocation->start, allocation->size, padding.before, padding.after, allocation->pattern};
}

// Launches a kernel with a thread for each byte of the near padding, and for so many more.
static bool launch(CUfunction kernel, struct layout layout, size_t more, CUstream stream) {
  void *parameters[] = {&layout.start, &layout.size,    &layout.before,
                        &layout.after, &layout.pattern, (void *)&queue.damage};
  const size_t blocks = ((layout.before + more + layout.after) / THREADS) + 1;
  return REAL(cuLaunchKernel)((word)kernel, blocks, 1, 1, THREADS, 1, 1, 0, (word)stream, (word)parameters, 0) ==
         CUDA_SUCCESS;
}

static void note_damage(void) {
  if (queue.damage->size == 0) return;
  record_damage(queue.damage->size, queue.damage->offset, NULL);
  queue.damage->size = 0;
}

// Reports whether no check is held any more.
static bool launch_held(CUstream stream) {
  note_damage();
  while (queue.held_count > 0 && launch(queue.check, held[queue.held_count - 1], 0, stream)) queue.held_count--;
  return queue.held_count == 0;
}

// Fills the slot of a freed allocation for another just like it, unless the slot has been taken.
static void refill(struct layout freed, CUstream stream) {
  struct slot *slot = slot_find(freed.start);
  if (!slot || slot->state != SLOT_IDLE || freed.size > SMALL) return;
  slot->allocation.refilled = launch(queue.fill, freed, freed.size, stream);
}

bool queued_fill(struct slot *slot, CUstream stream) {
  const size_t checked = queue.held_count;
  if (!ready(slot) || !launch_held(stream)) return false;
  queue.outstanding = true;
  for (size_t i = 0; i < checked; i++) refill(held[i], stream);
  if (slot->allocation.size > SMALL) return pattern_fill(slot, stream) == CUDA_SUCCESS;
  slot->allocation.only_near = launch(queue.fill, layout_of(slot), slot->allocation.size, stream);
  return slot->allocation.only_near;
}

bool queued_check(const struct slot *slot) {
  if (!ready(slot) || queue.held_count == SLOT_LIMIT) return false;
  held[queue.held_count++] = layout_of(slot);
  queue.outstanding = true;
  return true;
}

bool queued_outstanding(void) { return queue.outstanding; }

static void wait_for_device(void) { record_fault(TRIP_UNCHECKED_FAULT, REAL(cuCtxSynchronize)(), NULL); }

void queued_finish(void) {
  if (!queue.outstanding || !context_enter(queue.context)) return;
  wait_for_device();
  if (queue.held_count > 0) {
    // The program's stream may be another thread's own. Now that its work is done, any stream will do.
    launch_held(CU_STREAM_LEGACY);
    wait_for_device();
  }
  context_leave();
  note_damage();
  queue.held_count = 0;
  queue.outstanding = false;
}

void queued_stop(const struct context *context) {
  if (context->handle == queue.context) queue = (__typeof__(queue)){.state = STOPPED};
}

void queued_after_fork(void) { queue = (__typeof__(queue)){.state = UNLOADED}; }

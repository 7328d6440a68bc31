#include "heap.h"

#include <pthread.h>

#include "budget.h"
#include "capture.h"
#include "driver.h"
#include "pattern.h"
#include "placement.h"
#include "queued.h"
#include "settings.h"
#include "stream.h"

enum {
  // A program may queue frees far ahead of the GPU. With more pending than this, it has to wait for the oldest.
  PENDING_LIMIT = 16,
  PENDING_BYTES_LIMIT = 1 << 30,
  // The most memory that is set aside for PyTorch's graphs, which is never reused.
  GRAPH_BYTES_LIMIT = 1 << 30,
};

static struct {
  pthread_mutex_t lock;
  bool capturing;
  int capture_mode;           // of the thread that holds the lock
  struct slot_queue pending;  // oldest first
  atomic_size_t pending_count;
  size_t pending_bytes, graph_bytes;
  uint64_t serial;           // of the latest allocation
  unsigned char pattern;     // of the latest allocation
  uint64_t work_waited_for;  // how much work there had been at the last free that waited
} heap = {.lock = PTHREAD_MUTEX_INITIALIZER, .pending = TAILQ_HEAD_INITIALIZER(heap.pending)};

// Takes the lock. During a capture the driver refuses many harmless calls, unless the thread's mode is relaxed.
static void enter(void) {
  int mode = CU_STREAM_CAPTURE_MODE_RELAXED;
  REAL(cuThreadExchangeStreamCaptureMode)(&mode);
  const bool capturing = capture_hold();
  pthread_mutex_lock(&heap.lock);
  heap.capturing = capturing;
  heap.capture_mode = mode;
}

static void leave(void) {
  int mode = heap.capture_mode;
  pthread_mutex_unlock(&heap.lock);
  capture_release();
  REAL(cuThreadExchangeStreamCaptureMode)(&mode);
}

// Waits for devices without the lock: their work may be waiting for another thread, which has yet to allocate.
static CUresult wait_unlocked(uint64_t devices) {
  const int mode = heap.capture_mode;
  pthread_mutex_unlock(&heap.lock);
  const CUresult result = context_wait(devices);
  pthread_mutex_lock(&heap.lock);
  heap.capture_mode = mode;
  return result;
}

// Returns a stream that waits for none of the program's, or NULL. The context is current.
static CUstream own_stream(struct context *context) {
  if (!context->stream && REAL(cuStreamCreate)(&context->stream, CU_STREAM_NON_BLOCKING) != CUDA_SUCCESS) return NULL;
  return context->stream;
}

static void check(struct slot *slot, bool thorough, const char *kernel) {
  struct context *context = slot->allocation.context;
  if (!context || !context_enter(context->handle)) return;
  if (own_stream(context)) pattern_check(slot, context->stream, thorough, kernel);
  context_leave();
}

static void start_pending(struct slot *slot, CUevent freed) {
  slot->state = SLOT_PENDING;
  slot->allocation.freed = freed;
  TAILQ_INSERT_TAIL(&heap.pending, slot, queue);
  heap.pending_count++;
  heap.pending_bytes += slot->mapping.size;
}

static void stop_pending(struct slot *slot) {
  TAILQ_REMOVE(&heap.pending, slot, queue);
  heap.pending_count--;
  heap.pending_bytes -= slot->mapping.size;
}

// Ends an allocation that the GPU has finished with. Unmapping shows a use after free, but is slow.
static void release(struct slot *slot) {
  const int64_t began = nanoseconds();
  const bool thorough = budget_remains();
  check(slot, thorough, NULL);
  if (thorough) {
    const int64_t to_replace = slot->creation_ns;
    slot_destroy(slot);
    budget_spend(nanoseconds() - began + to_replace);
    record()->unmapped++;
  } else {
    slot_recycle(slot);
    record()->recycled++;
  }
}

static bool too_much_pending(void) {
  return heap.pending_count > PENDING_LIMIT || (heap.pending_count > 1 && heap.pending_bytes > PENDING_BYTES_LIMIT);
}

// Releases the pending slots that the GPU has finished with. It has finished with all on the devices just waited for.
static void collect(uint64_t waited_for) {
  if (heap.capturing) return;
  for (struct slot *slot = TAILQ_FIRST(&heap.pending), *next = NULL; slot; slot = next) {
    next = TAILQ_NEXT(slot, queue);
    CUevent freed = slot->allocation.freed;
    if (freed) {
      if (too_much_pending()) REAL(cuEventSynchronize)((word)freed);
      if (REAL(cuEventQuery)((word)freed) == CUDA_ERROR_NOT_READY) continue;
      REAL(cuEventDestroy_v2)(freed);
    } else if (slot_users(slot->mapping.device) & ~waited_for) {
      continue;
    }
    stop_pending(slot);
    release(slot);
  }
}

// Returns the stream in which a fill or a check may be queued for an allocation of this context, or NULL. The
// program's call names a stream, or none.
static CUstream stream_to_queue_in(const struct context *context, CUstream named) {
  if (heap.capturing || settings()->each_launch || !context || context != context_current()) return NULL;
  CUstream only = stream_only(context);
  return !named || named == only ? only : NULL;
}

static CUresult fill(struct slot *slot, CUstream stream) {
  CUstream only = stream_to_queue_in(slot->allocation.context, stream);
  if (only && queued_fill(slot, only)) return CUDA_SUCCESS;
  queued_finish();
  if (stream) return pattern_fill(slot, stream);
  stream = own_stream(slot->allocation.context);
  const CUresult result = stream ? pattern_fill(slot, stream) : CUDA_ERROR_INVALID_VALUE;
  return result == CUDA_SUCCESS ? REAL(cuStreamSynchronize)(stream) : result;
}

// The driver refuses plain allocations during most captures. PyTorch's allocator gets round that, and sets their
// memory aside for the graph. Where it is switched off, the guard does the same.
static bool serves_capture(size_t size, CUstream stream) {
  return settings()->torch_uncached && !stream && size <= GRAPH_BYTES_LIMIT - heap.graph_bytes;
}

static CUdeviceptr allocate(struct context *context, size_t size, CUstream stream, enum reason *reason) {
  *reason = REASON_CAPTURE;
  if (heap.capturing && !serves_capture(size, stream)) return 0;
  collect(0);
  // Only work in the stream that refills a slot is sure to come after the refill.
  struct slot *refilled =
      stream_to_queue_in(context, stream) ? slot_take_refilled(context->device, size, heap.pattern) : NULL;
  struct slot *slot = refilled ? refilled : slot_take(context->device, size, reason);
  if (!slot) return 0;
  heap.pattern = refilled ? slot->allocation.pattern : pattern_after(heap.pattern);
  slot->allocation = (struct allocation){.start = place(&slot->mapping, size),
                                         .size = size,
                                         .serial = ++heap.serial,
                                         .context = context,
                                         .pattern = heap.pattern,
                                         .only_near = refilled != NULL,
                                         .stream_ordered = stream != NULL,
                                         .of_graph = heap.capturing};
  if (!refilled && fill(slot, stream) != CUDA_SUCCESS) {
    slot_destroy(slot);
    *reason = REASON_UNSUPPORTED;
    return 0;
  }
  if (heap.capturing) heap.graph_bytes += size;
  record()->guarded++;
  return slot->allocation.start;
}

CUdeviceptr heap_allocate(size_t size, CUstream stream, enum reason *reason) {
  struct context *context = context_current();
  *reason = REASON_UNSUPPORTED;
  if (!context || size == 0) return 0;
  enter();
  const CUdeviceptr start = allocate(context, size, stream, reason);
  leave();
  return start;
}

// Returns an event that follows all work now in the stream, or NULL. It belongs to the slot's context, and ends with
// it.
static CUevent mark(const struct slot *slot, CUstream stream) {
  CUevent event = NULL;
  if (!slot->allocation.context || slot->allocation.context != context_current()) return NULL;
  if (REAL(cuEventCreate)(&event, CU_EVENT_DISABLE_TIMING) != CUDA_SUCCESS) return NULL;
  if (REAL(cuEventRecord)(event, stream) == CUDA_SUCCESS) return event;
  REAL(cuEventDestroy_v2)(event);
  return NULL;
}

// Once there is no time left to unmap, a slot is only checked and reused, which needs no waiting in one stream's order.
static bool recycle_in_order(struct slot *slot, CUstream stream) {
  if (!stream_to_queue_in(slot->allocation.context, stream) || budget_remains() || !queued_check(slot)) return false;
  slot_recycle(slot);
  record()->recycled++;
  return true;
}

// The driver's own free waits for the device, and returns its fault. A program may count on that, unless it has given
// no work since the last time, or is CuPy, whose pool never waits.
static bool counts_on_waiting(void) {
  return stream_work_so_far() != heap.work_waited_for && !settings()->cupy_uncached;
}

static CUresult free_slot(struct slot *slot, CUstream stream) {
  if (slot->allocation.of_graph) return CUDA_SUCCESS;
  if ((stream || !counts_on_waiting()) && recycle_in_order(slot, stream)) return CUDA_SUCCESS;
  // Another stream may reach the free before the slot's queued fill has run, and its padding would look damaged.
  if (stream && !stream_to_queue_in(slot->allocation.context, stream)) queued_finish();
  CUevent freed = stream && !(heap.capturing && capture_includes(stream)) ? mark(slot, stream) : NULL;
  if (freed || heap.capturing) {
    start_pending(slot, freed);
    collect(0);
    return CUDA_SUCCESS;
  }
  const CUdeviceptr address = slot->allocation.start;
  const uint64_t users = slot_users(slot->mapping.device);
  const uint64_t work = stream_work_so_far();
  const CUresult result = record_result(wait_unlocked(users));
  if (result == CUDA_SUCCESS) heap.work_waited_for = work;
  slot = slot_find(address);  // Another thread may have freed it as well, or ended its context.
  if (!slot || slot->state != SLOT_LIVE) return CUDA_ERROR_INVALID_VALUE;
  if (!recycle_in_order(slot, NULL)) release(slot);
  collect(users);
  return result;
}

bool heap_free(CUdeviceptr address, CUstream stream, CUresult *result) {
  enter();
  struct slot *slot = slot_find(address);
  if (slot) {
    const bool valid = slot->state == SLOT_LIVE && slot->allocation.start == address;
    *result = valid ? free_slot(slot, stream) : CUDA_ERROR_INVALID_VALUE;
  }
  leave();
  return slot != NULL;
}

void heap_collect(void) {
  if (heap.pending_count == 0) return;
  enter();
  collect(0);
  leave();
}

void heap_finish_queued(void) {
  enter();
  queued_finish();
  leave();
}

void heap_trim(void) {
  enter();
  collect(0);
  slot_destroy_idle();
  leave();
}

bool heap_give_back(void) {
  enter();
  const size_t before = slot_count();
  if (!heap.capturing && heap.pending_count > 0) {
    record_fault(TRIP_UNCHECKED_FAULT, wait_unlocked(EVERY_DEVICE), NULL);
    collect(EVERY_DEVICE);
  }
  const bool any = slot_destroy_idle() || slot_count() < before;
  leave();
  return any;
}

bool heap_check(uint64_t devices, const char *kernel) {
  enter();
  const bool possible = !heap.capturing;
  if (possible) {
    const uint64_t serial = heap.serial;
    record_fault(TRIP_UNCHECKED_FAULT, wait_unlocked(devices), kernel);
    queued_finish();
    for (size_t i = 0; i < slot_count(); i++) {
      struct slot *slot = slot_at(i);
      if (slot->state == SLOT_IDLE || !(devices >> slot->mapping.device & 1)) continue;
      if (slot->allocation.serial > serial)
        continue;  // Another thread made it meanwhile, and it may not be filled yet.
      const int64_t began = nanoseconds();
      const bool thorough = settings()->each_launch || budget_remains();
      check(slot, thorough, kernel);
      if (thorough) budget_spend(nanoseconds() - began);
    }
  }
  leave();
  return possible;
}

void heap_end_context(struct context *context, bool owned_memory) {
  enter();
  queued_stop(context);
  stream_context_ended(context);
  for (size_t i = slot_count(); i-- > 0;) {
    struct slot *slot = slot_at(i);
    struct allocation *allocation = &slot->allocation;
    if (slot->state == SLOT_IDLE || allocation->context != context) continue;
    if (allocation->of_graph) heap.graph_bytes -= allocation->size;
    if (slot->state == SLOT_LIVE && (allocation->stream_ordered || !owned_memory)) {
      allocation->context = NULL;
      allocation->of_graph = false;
      continue;
    }
    if (slot->state == SLOT_PENDING) stop_pending(slot);
    slot_destroy(slot);
  }
  slot_destroy_idle();
  context_forget(context);
  leave();
}

bool heap_describe(CUdeviceptr address, struct range *range) {
  pthread_mutex_lock(&heap.lock);
  const struct slot *slot = slot_find(address);
  if (slot) {
    const struct allocation *allocation = &slot->allocation;
    *range = (struct range){.start = mapping_gap(&slot->mapping)};
    if (slot->state != SLOT_IDLE && address - allocation->start < allocation->size) {
      const bool has_context = allocation->context && !allocation->stream_ordered;
      *range = (struct range){allocation->start, allocation->size, has_context ? allocation->context->handle : NULL};
    }
  }
  pthread_mutex_unlock(&heap.lock);
  return slot != NULL;
}

void heap_share(CUdevice device, CUdevice peer, bool allowed) {
  enter();
  slot_share(device, peer, allowed);
  leave();
}

void heap_after_fork(void) {
  heap = (__typeof__(heap)){.lock = PTHREAD_MUTEX_INITIALIZER, .pending = TAILQ_HEAD_INITIALIZER(heap.pending)};
  slot_after_fork();
  queued_after_fork();
}

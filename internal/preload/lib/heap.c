#include "heap.h"

#include <string.h>

#include "contents.h"
#include "driver.h"
#include "pools.h"
#include "settings.h"

enum {
  // Shares of a device's memory, as divisors.
  SPARE_SHARE = 64,    // the most that freed slots hold once the GPU has been idle
  BACKLOG_SHARE = 16,  // with more than this in freed slots, no more large ones are made
  // A program may free far ahead of the GPU. Beyond this number, slots are reused rather than kept for unmapping.
  TO_UNMAP_LIMIT = 16,
  // A freed allocation up to this size is likely to be followed by another just like it.
  SMALL = 64 << 10,
};

void heap_start(struct heap *heap) {
  memset(heap, 0, sizeof *heap);
  TAILQ_INIT(&heap->freed);
  TAILQ_INIT(&heap->to_blank);
}

// The list of freed slots

static bool holds_more_than(const struct heap *heap, CUdevice device, int share) {
  return heap->freed_bytes[device] > heap->slots.devices[device].memory / share;
}

static bool has_time(struct heap *heap) { return settings()->each_launch || budget_remains(&heap->budget); }

static void set_to_blank(struct heap *heap, struct slot *slot, bool due) {
  if (due && !slot->to_blank) TAILQ_INSERT_TAIL(&heap->to_blank, slot, among_to_blank);
  if (!due && slot->to_blank) TAILQ_REMOVE(&heap->to_blank, slot, among_to_blank);
  slot->to_blank = due;
}

static void set_to_unmap(struct heap *heap, struct slot *slot, bool due) {
  heap->to_unmap += (int)due - (int)slot->to_unmap;
  slot->to_unmap = due;
}

static void add_to_freed(struct heap *heap, struct slot *slot, uint64_t busy_until, uintptr_t stream) {
  pools_count(slot->allocation.pool, -(int64_t)slot->allocation.size);
  slot->freed = true;
  slot->blank = false;
  slot->busy_until = busy_until;
  slot->freed_in = stream;
  set_to_unmap(heap, slot, heap->to_unmap < TO_UNMAP_LIMIT && has_time(heap));
  TAILQ_INSERT_TAIL(&heap->freed, slot, among_freed);
  heap->freed_bytes[slot->mapping.device] += slot->mapping.size;
}

static void take_from_freed(struct heap *heap, struct slot *slot) {
  set_to_blank(heap, slot, false);
  set_to_unmap(heap, slot, false);
  TAILQ_REMOVE(&heap->freed, slot, among_freed);
  heap->freed_bytes[slot->mapping.device] -= slot->mapping.size;
  slot->freed = false;
}

// Checking and unmapping

static void check(struct slot *slot, bool thorough, const char *kernel) {
  if (!slot->context || !context_enter(slot->context->handle)) return;
  contents_check(slot, thorough, kernel);
  context_leave();
}

// The GPU is idle.
static void unmap(struct heap *heap, struct slot *slot, bool thorough) {
  check(slot, thorough, NULL);
  // An allocation that fills its mapping has nothing to read back, but its fill may still be under way.
  if (slot->context) REAL(cuStreamSynchronize)(slot->context->stream);
  take_from_freed(heap, slot);
  slots_destroy(&heap->slots, slot);
  record()->unmapped++;
}

void heap_tidy(struct heap *heap) {
  if (!streams_idle()) return;
  for (struct slot *slot = TAILQ_FIRST(&heap->freed), *next = NULL; slot && heap->to_unmap > 0; slot = next) {
    next = TAILQ_NEXT(slot, among_freed);
    if (!slot->to_unmap) continue;
    set_to_unmap(heap, slot, false);
    if (!has_time(heap)) continue;
    const int64_t began = nanoseconds() - slot->creation_ns;  // Another has to be made in its place.
    unmap(heap, slot, true);
    budget_spend(&heap->budget, nanoseconds() - began);
  }
  for (const struct context *context = NULL; (context = context_after(context));) {
    struct slot *slot = TAILQ_FIRST(&heap->freed);
    while (slot && holds_more_than(heap, context->device, SPARE_SHARE)) {
      struct slot *next = TAILQ_NEXT(slot, among_freed);
      if (slot->mapping.device == context->device) unmap(heap, slot, false);
      slot = next;
    }
  }
}

static bool unmap_all_freed(struct heap *heap) {
  if (!streams_idle() || TAILQ_EMPTY(&heap->freed)) return false;
  while (!TAILQ_EMPTY(&heap->freed)) unmap(heap, TAILQ_FIRST(&heap->freed), false);
  return true;
}

bool heap_give_back(struct heap *heap) {
  streams_poll();
  const bool any_memory = unmap_all_freed(heap);
  return mapping_release_held(&heap->slots.space) || any_memory;
}

// Beyond the budget, kernels check all the slots in one turn on the GPU.
static void check_in_place(struct heap *heap, struct slot *slot, const char *kernel) {
  if (!context_enter(slot->context->handle)) return;
  const int64_t began = nanoseconds();
  if (has_time(heap)) {
    contents_check(slot, true, kernel);
    budget_spend(&heap->budget, nanoseconds() - began);
  } else if (!contents_queue_check(slot, slot->context->stream)) {
    contents_check(slot, false, kernel);
  }
  context_leave();
}

void heap_check(struct heap *heap, uint64_t devices, uint64_t moment, const char *kernel) {
  for (size_t i = 0; i < heap->slots.count; i++) {
    struct slot *slot = heap->slots.all[i];
    const bool filled = slot->busy_until <= moment;  // or else another thread has had it filled since
    if (slot->context && filled && (devices >> slot->mapping.device & 1)) check_in_place(heap, slot, kernel);
  }
  for (struct context *context = NULL; (context = context_after(context));) {
    if (!(devices >> context->device & 1) || !context_enter(context->handle)) continue;
    kernels_collect(&context->kernels, context->stream);
    context_leave();
  }
}

void heap_end_context(struct heap *heap, const struct context *context, bool owned_memory) {
  for (size_t i = heap->slots.count; i-- > 0;) {
    struct slot *slot = heap->slots.all[i];
    if (slot->context != context) continue;
    slot->context = NULL;
    if (slot->freed) {
      take_from_freed(heap, slot);
    } else if (slot->allocation.pool || !owned_memory) {
      continue;
    }
    slots_destroy(&heap->slots, slot);
  }
}

// Freeing

void heap_free(struct heap *heap, struct slot *slot) {
  add_to_freed(heap, slot, 0, 0);
  set_to_blank(heap, slot, slot->context && slot->allocation.size <= SMALL);
  heap_tidy(heap);
}

void heap_free_later(struct heap *heap, struct slot *slot) { add_to_freed(heap, slot, streams_now(), 0); }

void heap_free_in(struct heap *heap, struct slot *slot, const struct stream *stream) {
  if (streams_busy_beside(stream)) {
    // If the other stream still uses the memory, the pool would hand it out under its feet. The guard won't.
    record_unfaithful("memory that is freed while another stream is at work is not reused as soon");
    heap_free_later(heap, slot);
  } else if (slot->context != stream->context) {
    heap_free_later(heap, slot);
  } else {
    add_to_freed(heap, slot, streams_now(), stream->identity);
    set_to_blank(heap, slot, true);
  }
}

// Fills the freed allocations of a context that are due in a stream, or for identity 0 in the guard's own.
static void blank_freed(struct heap *heap, const struct context *context, uintptr_t identity, CUstream stream) {
  for (struct slot *slot = TAILQ_FIRST(&heap->to_blank), *next = NULL; slot; slot = next) {
    next = TAILQ_NEXT(slot, among_to_blank);
    if (slot->context != context || slot->freed_in != identity) continue;
    set_to_blank(heap, slot, false);
    slot->blank = contents_blank(slot, stream) == CUDA_SUCCESS;
    if (identity) slot->busy_until = streams_now();
  }
}

// While other processes use the GPU, a piece of work has to wait for a turn on it. These fills share the kernel's.
void heap_blank_freed(struct heap *heap, const struct stream *stream) {
  blank_freed(heap, stream->context, stream->identity, stream->handle);
}

// Allocating

// Reports whether the slot has the very layout that a new one would, so that its padding can stay.
static bool fits_exactly(const struct heap *heap, const struct slot *slot, size_t size) {
  if (slot->allocation.size != size || slot->damaged) return false;
  const bool pattern_differs = slot->pattern != heap->pattern || slot->allocation.serial == heap->serial;
  return pattern_differs && slot->allocation.start == contents_place(&slot->mapping, size);
}

// Returns the best freed slot for a request, or NULL.
static struct slot *find_freed(const struct heap *heap, struct request request, size_t mapped) {
  const bool crowded = holds_more_than(heap, request.context->device, SPARE_SHARE);
  // A fill in the allocation's stream would race with a second stream that uses the memory without waiting for the
  // first. Programs get away with that, so among several streams it is the last resort.
  const bool in_order = request.stream && (crowded || !record()->several_streams);
  const uintptr_t identity = in_order ? stream_identity(request.stream) : UINTPTR_MAX;
  const bool can_check = request.context->kernels.state == KERNELS_LOADED;
  struct slot *best = NULL;
  struct slot *slot = NULL;
  TAILQ_FOREACH (slot, &heap->freed, among_freed) {
    if (slot->context != request.context || slot->mapping.size != mapped) continue;
    if (slot->to_unmap && !crowded) continue;
    if (slot->freed_in != identity && !streams_reached(slot->busy_until)) continue;
    if (fits_exactly(heap, slot, request.size)) return slot;
    if (!best && can_check) best = slot;
  }
  return best;
}

static struct slot *create(struct heap *heap, struct request request, size_t mapped, enum reason *reason) {
  const CUdevice device = request.context->device;
  *reason = REASON_CAP;
  if (mapped > heap->slots.devices[device].page && holds_more_than(heap, device, BACKLOG_SHARE)) return NULL;
  struct slot *slot = slots_create(&heap->slots, device, request.size, reason);
  if (!slot && unmap_all_freed(heap)) slot = slots_create(&heap->slots, device, request.size, reason);
  if (slot) slot->context = request.context;
  return slot;
}

// Lays the slot out for an allocation, by work in a stream.
static bool lay_out(struct heap *heap, struct slot *slot, size_t size, CUstream stream) {
  if (!fits_exactly(heap, slot, size)) {
    const bool used = slot->allocation.size > 0;
    if (used && !contents_queue_check(slot, stream)) return false;
    slot->allocation.start = contents_place(&slot->mapping, size);
    slot->allocation.size = size;
    slot->pattern = contents_pattern_after(heap->pattern);
    slot->blank = false;
    slot->damaged = contents_pad(slot, stream) != CUDA_SUCCESS;  // so that nobody takes it for the program's doing
    if (slot->damaged) return false;
  }
  return slot->blank || contents_blank(slot, stream) == CUDA_SUCCESS;
}

static bool lay_out_in_order(struct heap *heap, struct slot *slot, struct request request) {
  struct stream *stream = streams_begin(request.context, request.stream);
  if (!stream) return false;
  const bool done = lay_out(heap, slot, request.size, request.stream);
  streams_end(stream);
  slot->busy_until = streams_now();
  return done;
}

// The program's next copy has to wait for this fill's turn on the GPU. Freed slots share that turn, so that the next
// allocations of their sizes need none.
static bool lay_out_aside(struct heap *heap, struct slot *slot, struct request request) {
  if (slot->blank && fits_exactly(heap, slot, request.size)) return true;
  context_filling(request.context);
  blank_freed(heap, request.context, 0, request.context->stream);
  return lay_out(heap, slot, request.size, request.context->stream);
}

static CUdeviceptr allocate(struct heap *heap, struct request request, enum reason *reason) {
  const size_t mapped = slots_size_for(&heap->slots, request.context->device, request.size);
  if (!mapped) return 0;
  struct slot *slot = find_freed(heap, request, mapped);
  if (slot) {
    take_from_freed(heap, slot);
    record()->recycled++;
  } else {
    slot = create(heap, request, mapped, reason);
    if (!slot) return 0;
  }
  const bool laid_out =
      streams_reached(slot->busy_until) ? lay_out_aside(heap, slot, request) : lay_out_in_order(heap, slot, request);
  slot->allocation = (struct allocation){
      .start = slot->allocation.start, .size = slot->allocation.size, .serial = ++heap->serial, .pool = request.pool};
  pools_count(request.pool, (int64_t)slot->allocation.size);
  if (!laid_out) {
    heap_free_later(heap, slot);
    *reason = REASON_UNSUPPORTED;
    return 0;
  }
  heap->pattern = slot->pattern;
  record()->guarded++;
  return slot->allocation.start;
}

CUdeviceptr heap_allocate(struct heap *heap, struct request request, enum reason *reason) {
  if (!TAILQ_EMPTY(&heap->freed)) {
    streams_poll();
    heap_tidy(heap);
  }
  *reason = REASON_UNSUPPORTED;
  if (!context_enter(request.context->handle)) return 0;
  const CUdeviceptr start = allocate(heap, request, reason);
  context_leave();
  return start;
}

// The guarded allocations, from their making to their last check. The caller holds the lock. Nothing here waits for the
// program's work.
//
// To unmap a freed slot shows a use after free, but is slow, and may wait for the device. So it is done within a budget
// of time, and only while the GPU is idle. Other freed slots are reused. One that gets an allocation of the same size
// keeps its padding, whose check can wait, since damage stays.
#pragma once

#include "budget.h"
#include "slots.h"
#include "streams.h"

TAILQ_HEAD(slot_list, slot);

struct heap {
  struct slots slots;
  struct budget budget;
  struct slot_list freed;  // oldest first
  struct slot_list to_blank;
  size_t freed_bytes[DEVICE_LIMIT];
  size_t to_unmap;        // how many of the freed
  uint64_t serial;        // of the latest allocation
  unsigned char pattern;  // of the latest allocation
  bool exporting;         // the process shares memory with another, which only the driver's own allows
};

// Starts a heap, or starts it anew in a forked child.
void heap_start(struct heap *heap);

struct request {
  struct context *context;
  size_t size;
  // These are NULL unless the allocation is stream-ordered.
  CUstream stream;
  CUmemoryPool pool;
};

// Makes a guarded allocation and returns its address. If it can't, it returns 0 and the reason.
CUdeviceptr heap_allocate(struct heap *heap, struct request request, enum reason *reason);

// Frees an allocation that the GPU has finished with.
void heap_free(struct heap *heap, struct slot *slot);

// Frees an allocation once all the work that has been given so far has ended.
void heap_free_later(struct heap *heap, struct slot *slot);

// Frees an allocation in the order of a stream, between streams_begin and streams_end.
void heap_free_in(struct heap *heap, struct slot *slot, const struct stream *stream);

// Overwrites the memory that has been freed in a stream, which is about to get a kernel.
void heap_blank_freed(struct heap *heap, const struct stream *stream);

// If the GPU is idle, unmaps the freed slots that are due for it.
void heap_tidy(struct heap *heap);

// Gives the driver the addresses that are held and, if the GPU is idle, every freed slot. Reports whether there was
// any.
bool heap_give_back(struct heap *heap);

// Records a write to any padding on a set of devices, whose work up to a moment has ended. The kernel may be NULL.
void heap_check(struct heap *heap, uint64_t devices, uint64_t moment, const char *kernel);

// Forgets a context that has ended. Its plain allocations end with it, unless it only borrowed another's memory.
void heap_end_context(struct heap *heap, const struct context *context, bool owned_memory);

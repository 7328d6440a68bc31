// A slot is a mapping, and the one allocation that it holds at a time. The rest of the mapping is padding:
//
//   unmapped | padding ...................... | allocation | a few bytes of padding | unmapped
//
// The caller of every function here holds the heap's lock.
#pragma once

#include <stdbool.h>
#include <sys/queue.h>

#include "context.h"
#include "mapping.h"
#include "record.h"

// A mapping takes at least 2 MiB and a fraction of a millisecond, however small its allocation.
enum { SLOT_LIMIT = 4096 };

enum slot_state {
  SLOT_LIVE,
  SLOT_PENDING,  // freed, but the GPU may not have finished with it
  SLOT_IDLE,     // empty, and kept for an allocation that needs a mapping of the same size
};

struct allocation {
  CUdeviceptr start;
  size_t size;
  uint64_t serial;
  struct context *context;  // NULL once the allocation has outlived it
  CUevent freed;            // tells when a pending allocation is done with; if NULL, only waiting for the device does
  unsigned char pattern;    // the byte in the padding
  bool only_near;           // and only in the part of it that is near
  bool stream_ordered;
  bool of_graph;  // a graph may use it at any time, so it lasts as long as its context
  bool damaged;   // and recorded as such
  bool refilled;  // it has been freed and checked, and its slot filled for another just like it
};

struct slot {
  struct mapping mapping;
  int64_t creation_ns;
  enum slot_state state;
  struct allocation allocation;
  TAILQ_ENTRY(slot) queue;  // among the pending or the idle
};

TAILQ_HEAD(slot_queue, slot);

// Returns a live slot with room for so many bytes, or NULL and the reason.
struct slot *slot_take(CUdevice ordinal, size_t size, enum reason *reason);

// Returns a live slot that is already filled for so many bytes, with any pattern but the one given, or NULL.
struct slot *slot_take_refilled(CUdevice device, size_t size, unsigned char unwanted);

// Makes a slot idle, and destroys the oldest idle ones if they hold too much.
void slot_recycle(struct slot *slot);

void slot_destroy(struct slot *slot);

// Reports whether there was any.
bool slot_destroy_idle(void);

// Returns the slot whose mapping holds the address, or NULL.
struct slot *slot_find(CUdeviceptr address);

// The slots, in order of address. Destroying one moves those after it.
size_t slot_count(void);
struct slot *slot_at(size_t index);

// Lets a peer use the device's slots, now and later, or stops it.
void slot_share(CUdevice device, CUdevice peer, bool allowed);

// Returns the set of devices that can use the device's slots, itself among them.
uint64_t slot_users(CUdevice device);

void slot_after_fork(void);

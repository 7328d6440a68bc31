// A slot is a mapping, and the one allocation that it holds at a time. The rest of the mapping is padding:
//
//   unmapped | padding ...................... | allocation | a few bytes of padding | unmapped
//
// This is the heap's table of them, with the limits on their number and size.
#pragma once

#include <stdbool.h>
#include <sys/queue.h>

#include "context.h"
#include "mapping.h"
#include "record.h"

// A mapping takes at least 2 MiB and a fraction of a millisecond, however small its allocation.
enum { SLOT_LIMIT = 4096 };

struct allocation {
  CUdeviceptr start;
  size_t size;
  uint64_t serial;
  CUmemoryPool pool;  // that a stream-ordered allocation seems to come from
  bool sync_memops;   // an attribute that the program may set
};

struct slot {
  struct mapping mapping;
  int64_t creation_ns;
  struct context *context;       // NULL once the allocation has outlived it
  struct allocation allocation;  // the latest
  unsigned char pattern;         // the byte in the padding
  bool damaged;                  // and recorded as such
  uint64_t busy_until;           // a moment of streams.h, up to which the program's streams have work for the slot

  // The rest is about a slot whose allocation has been freed.
  bool freed;
  bool to_unmap;       // as soon as the GPU is idle, rather than to reuse
  bool to_blank;       // it is in the heap's list of such slots
  bool blank;          // the allocation has been filled as a new one is
  uintptr_t freed_in;  // the identity of the stream in whose order the slot is free, or 0
  TAILQ_ENTRY(slot) among_freed, among_to_blank;
};

struct device {
  size_t page;
  size_t memory;  // the most that the guard has seen free
  size_t slots;
  uint64_t peers;
};

struct slots {
  struct slot *all[SLOT_LIMIT];  // in order of address
  size_t count;
  struct device devices[DEVICE_LIMIT];
  struct address_space space;
};

// Returns the size of the mapping for an allocation, or 0 if there can be none. The device's context is current.
size_t slots_size_for(struct slots *slots, CUdevice ordinal, size_t size);

// Returns a new slot with room for so many bytes, or NULL and the reason.
struct slot *slots_create(struct slots *slots, CUdevice ordinal, size_t size, enum reason *reason);

// Moves the slots that come after it in the table.
void slots_destroy(struct slots *slots, struct slot *slot);

// Returns the slot whose mapping holds the address, or NULL.
struct slot *slots_find(const struct slots *slots, CUdeviceptr address);

// Lets a peer use the device's slots, now and later, or stops it.
void slots_share(struct slots *slots, CUdevice device, CUdevice peer, bool allowed);

// Returns the set of devices that can use the device's slots, itself among them.
uint64_t slots_users(const struct slots *slots, CUdevice device);

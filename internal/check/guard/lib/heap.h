// The guarded allocations, from their making to their last check. One lock covers the heap and all beneath it.
#pragma once

#include "slot.h"

// Makes a guarded allocation and returns its address: in the order of a stream, or at once if the stream is NULL.
// If it can't, it returns 0 and the reason.
CUdeviceptr heap_allocate(size_t size, CUstream stream, enum reason *reason);

// Frees in the order of a stream, or at once if the stream is NULL. Returns false if the address is not the guard's.
bool heap_free(CUdeviceptr address, CUstream stream, CUresult *result);

// Finishes the stream-ordered frees that the GPU has reached.
void heap_collect(void);

// Waits for the fills and checks in the program's own stream, and for a thread that is about to queue one.
void heap_finish_queued(void);

// Gives the driver the memory that holds no allocation.
void heap_trim(void);

// The same, after waiting for the frees that are pending. Reports whether there was any such memory.
bool heap_give_back(void);

// Waits for a set of devices, and records a fault or a write to any padding there. The kernel's name may be NULL.
// Returns false if it could not, because a graph is being captured.
bool heap_check(uint64_t devices, const char *kernel);

// Forgets a context that has ended. Its plain allocations end with it, unless it only borrowed another's memory.
void heap_end_context(struct context *context, bool owned_memory);

// Describes an address in a slot. If it lies in no live allocation, start is an address that is not mapped and size is
// 0.
struct range {
  CUdeviceptr start;
  size_t size;
  CUcontext context;  // NULL for stream-ordered memory, as the driver has it
};

// Returns false if the address is not the guard's.
bool heap_describe(CUdeviceptr address, struct range *range);

void heap_share(CUdevice device, CUdevice peer, bool allowed);

void heap_after_fork(void);

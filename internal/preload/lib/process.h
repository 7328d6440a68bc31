// What the guard keeps for the whole process, and its life: loading, forking, and the last check at exit. The caller
// does not hold the lock, unless a comment says otherwise.
#pragma once

#include "heap.h"

// The caller of these two holds the lock.
struct heap *process_heap(void);
// Returns a stream's context, or the current one for NULL, which is watched from now on. Returns NULL if there is none,
// or if the guard is off.
struct context *process_context(CUstream stream);

// Waits for all work on a set of devices. Returns an error if there is any, and a fault before others. The caller has
// held off captures, and there is none.
CUresult process_wait(uint64_t devices);

// Waits for a set of devices, and records a fault or a write to any padding there. The kernel's name may be NULL.
// Returns false if it could not, because a graph is being captured.
bool process_check(uint64_t devices, const char *kernel);

// Reports whether a call failed for want of memory, and the guard has now given some back.
bool process_gave_back(CUresult result);

// Makes a call of the driver's, and makes it again if it lacked memory that the guard could spare.
#define WITH_MEMORY(result, call) \
  do (result) = (call);           \
  while (process_gave_back(result))

// Notes a library that is loaded with RTLD_DEEPBIND, and so finds the driver's functions before the guard's.
void process_binds_deeply(void);

// Returns the process's record, and sees to it that a forked child makes its own.
struct record *process_record(void);

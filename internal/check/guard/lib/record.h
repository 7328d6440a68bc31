// What the guard tells cordon. Each process that uses the GPU maps a file of its own in the records folder, so what
// it stores is kept however the process ends. record.go reads the same layout.
#pragma once

#include <stdatomic.h>
#include <stdbool.h>

#include "cuda.h"

// Why an allocation was left to the driver.
enum reason {
  REASON_MANAGED,
  REASON_CAPTURE,
  REASON_IPC,
  REASON_POOL,
  REASON_OWN_MAPPING,
  REASON_CAP,
  REASON_MEMORY_SHORT,
  REASON_UNSUPPORTED,
  REASON_COUNT
};

enum trip_kind { TRIP_NONE, TRIP_FAULT, TRIP_UNCHECKED_FAULT, TRIP_DAMAGE, TRIP_FAILED_LAUNCH };

enum {
  RECORD_VERSION = 1,
  // After a few trips of one kind the rest add nothing, and they must leave room for the other kinds.
  TRIPS_OF_A_KIND = 6,
  TRIP_LIMIT = (2 * TRIPS_OF_A_KIND) + 1,
  // A longer name is cut.
  KERNEL_NAME_SIZE = 1024,
};

struct trip {
  _Atomic uint64_t kind;  // stored last, so that a trip is read whole or not at all
  int64_t error;
  uint64_t size;
  int64_t offset;
  char kernel[KERNEL_NAME_SIZE];
};

struct record {
  _Atomic uint64_t version;
  _Atomic uint64_t guarded;
  _Atomic uint64_t unguarded[REASON_COUNT];
  _Atomic uint64_t unmapped;
  _Atomic uint64_t recycled;
  // These are 0 or 1.
  _Atomic uint64_t worked;
  _Atomic uint64_t several_streams;
  _Atomic uint64_t ipc_refused;
  _Atomic uint64_t out_of_memory;
  _Atomic uint64_t exit_check_due;
  struct trip trips[TRIP_LIMIT];
};

// Returns this process's record, which is made at the first call.
struct record *record(void);

// Leaves a sign in the records folder that the guard is loaded.
void record_loaded(void);

// Reports whether the result is one after which a context is of no more use.
bool is_fault(CUresult result);

// Records a result if it is the process's first fault, and returns it. The program is about to see this result.
CUresult record_result(CUresult result);

void record_fault(enum trip_kind kind, CUresult error, const char *kernel);
void record_damage(size_t size, int64_t offset, const char *kernel);
void record_failed_launch(CUresult error, const char *kernel);

void record_after_fork(void);

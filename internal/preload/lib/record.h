// What the guard tells cordon, and record.go reads. Each process that uses the GPU has a file in the records folder.
// It begins with a struct record, which is mapped, so that a count is kept however the process ends. A log follows,
// with a line for each entry: a word for its kind, and fields after tabs. A line without its end is no entry.
#pragma once

#include <stdatomic.h>
#include <stdbool.h>

#include "cuda.h"
#include "fatal_errors.h"

// Why memory is not guarded.
enum reason {
  REASON_MANAGED,
  REASON_CAPTURE,
  REASON_IPC,
  REASON_POOL,
  REASON_OWN_MAPPING,
  REASON_CAP,
  REASON_MEMORY_SHORT,
  REASON_UNSUPPORTED,
  REASON_PINNED,
  REASON_GRAPH,
  REASON_VARIABLE,
  REASON_DEEP_BINDING,
  REASON_COUNT
};

enum { RECORD_VERSION = 2 };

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
  _Atomic uint64_t entry_lost;
};

// Returns this process's record, which is made at the first call.
struct record *record(void);

// Adds an entry to the log. The format is printf's, and makes one line without its end.
__attribute__((format(printf, 1, 2))) void record_entry(const char *format, ...);

// Reports whether cordon has named a records folder, as it does for a guarded test.
bool record_wanted(void);

// Leaves a sign in the records folder that the guard is loaded.
void record_loaded(void);

// Each of these records a result if it is the process's first fault, and returns it. The program is about to see the
// result of the first two, and has not seen that of the last. A kernel's name may be NULL, here and below.
CUresult record_result(CUresult result);
CUresult record_launch_result(CUresult result, const char *kernel);
CUresult record_unchecked(CUresult result, const char *kernel);

// An offset inside the allocation is that of a write after its free.
void record_damage(size_t size, int64_t offset, const char *kernel);
void record_failed_launch(CUresult error, const char *kernel);

// Says, once, that the program may have fared better than without the guard. The phrase is a string literal that
// completes "under the guard, ...".
void record_unfaithful(const char *phrase);

void record_after_fork(void);

// The log of the kernels that a test launches, which package kernel reads. All the processes of a test add to one
// file. It begins with a struct launch_log, which they map. A line follows for each entry: a word for its kind, and
// fields after tabs.
#pragma once

#include <limits.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

struct launch_log {
  // How often a test has begun, in a process that several share. What was logged before that is logged anew.
  _Atomic uint64_t period;
  _Atomic uint64_t entry_lost;  // 0 or 1
};

// Returns the log, or NULL if cordon has asked for none.
struct launch_log *launch_log(void);

// Adds whole lines, with one write. The format is printf's.
__attribute__((format(printf, 1, 2))) void launch_log_add(const char *format, ...);

// Makes a new file beside the log, and returns its descriptor or -1.
int launch_log_new_file(char path[PATH_MAX]);

// Leaves a sign beside the log that this library is loaded.
void launch_log_loaded(void);

// A framework's plugin calls this as a test begins, with the line by which it tells cordon the same.
__attribute__((visibility("default"))) void cordon_test_begins(const char *line);

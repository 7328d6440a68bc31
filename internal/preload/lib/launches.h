// Logs which kernels a test launches, and how. It knows a kernel by the calls that gave the program its handle. Those
// are the same with every driver, and a question that the driver refused would be a finding under the sanitizer.
#pragma once

#include <stdbool.h>

#include "cuda.h"

// A module or a library has been loaded from an image, which is as images.h returns it.
void launches_loaded(const void *module, const char *image);

// The program has got a handle from another. With a NULL name, it is one more handle of the same thing. Portable says
// that it is a CUkernel, which serves every context, and not a CUfunction.
void launches_derived(const void *handle, const void *from, const char *name, bool portable);

// A kernel has been launched, or put into a graph. Its arguments may be NULL, and so may the caller, which is an
// address in the code that launched it.
void launches_add(CUfunction kernel, const struct dimensions *dimensions, void **arguments, bool in_graph,
                  const void *caller);

// A graph has been launched.
void launches_add_graph(void);

// The test may lack a wait: it has used a stream other than the default one, or shares memory with its work.
void launches_add_asynchronous(void);

// The process has made memory that it shares with its work. Pools keep such memory for later tests, so from then on an
// asynchronous copy is taken to use it.
void launches_add_host_access(void);

// A copy or a fill has been queued, by the driver's function of this name.
void launches_add_work(const char *call);

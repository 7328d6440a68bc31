// Follows the capture of streams into graphs. To wait for a device while any of its streams is captured would ruin
// the graph, so the guard has to know.
#pragma once

#include <stdbool.h>

#include "cuda.h"

// Reports whether the process is capturing, and lets no capture begin or end until capture_release.
bool capture_hold(void);
void capture_release(void);

// Reports whether work for this stream goes into a graph.
bool capture_includes(CUstream stream);

void capture_after_fork(void);

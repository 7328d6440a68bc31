// The driver loads a kernel at its first launch, and that launch then waits for all earlier work, in any stream. It
// would wait for a hold too, and so hide the race that the hold is to show.
#pragma once

#include "cuda.h"

// Loads the other kernels of a kernel's module, unless they are very many. The handle is of either kind that a launch
// takes.
void load_neighbours(CUfunction kernel);

// Some libraries keep the driver's functions in variables of the same names, such as `void *cuMemAlloc_v2`. The guard
// is loaded first, so the dynamic linker takes its hook for that variable, and the first store to it would crash.
#pragma once

// Gives such variables back to the libraries that were loaded since the last call.
void namesakes_restore(void);

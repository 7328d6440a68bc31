// Hands out hooks to programs that look the driver's functions up, by dlsym or cuGetProcAddress.
#pragma once

#include <stdbool.h>

bool lookup_is_hooked(const char *symbol);

// Does what dlsym does, for a symbol that is hooked.
void *lookup_symbol(void *handle, const char *symbol);

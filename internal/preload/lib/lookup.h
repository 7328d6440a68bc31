// Hands out hooks to programs that look the driver's functions up, by dlsym or cuGetProcAddress.
#pragma once

// Returns the entry point of a hook, or NULL if the symbol has none.
void *lookup_hook(const char *symbol);

// Does what dlsym does, for a symbol that is hooked.
void *lookup_symbol(void *handle, const char *symbol);

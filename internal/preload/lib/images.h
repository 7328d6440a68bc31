// An image is the code that a program gives the driver to load: a fatbin, a cubin or PTX. This says where cordon can
// read one after the process has ended.
#pragma once

#include <stdbool.h>
#include <stddef.h>

// Each of these returns the fields of the log for an image that has just been loaded, which are never freed, or NULL.
// The caller is an address in the code that loaded it.
const char *image_in_memory(const void *image, const void *caller);
const char *image_in_file(const char *path);

// Reports whether an address lies in one of NVIDIA's libraries.
bool is_vendors_code(const void *address);

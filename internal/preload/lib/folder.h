// A folder in which one part of the library writes what cordon reads.
#pragma once

#include <limits.h>
#include <stdbool.h>

struct folder {
  // The variable that names it. It is read anew each time, since a process that forks a child for each test gives each
  // child its own folder.
  const char *variable;
  // The folder that was last marked. It serves a program that has since cleared its environment.
  char marked[PATH_MAX];
};

// Reports whether cordon named a folder, and so wants this part of the library.
bool folder_is_named(const struct folder *folder);

// Makes the path of a file in the folder. It fails if there is no folder, or the path is too long.
bool folder_path(const struct folder *folder, const char *name, char path[PATH_MAX]);

// Leaves a file in the folder, by which cordon knows that the library was loaded.
void folder_mark_loaded(struct folder *folder);

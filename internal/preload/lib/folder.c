#include "folder.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char *name_of(const struct folder *folder) {
  const char *set = getenv(folder->variable);
  return set ? set : folder->marked;
}

bool folder_is_named(const struct folder *folder) { return *name_of(folder) != '\0'; }

bool folder_path(const struct folder *folder, const char *name, char path[PATH_MAX]) {
  const size_t length = strlen(name_of(folder));
  if (length == 0 || length + 1 + strlen(name) >= PATH_MAX) return false;
  stpcpy(stpcpy(stpcpy(path, name_of(folder)), "/"), name);
  return true;
}

void folder_mark_loaded(struct folder *folder) {
  char path[PATH_MAX];
  if (strcmp(name_of(folder), folder->marked) == 0 || !folder_path(folder, "loaded", path)) return;
  const int saved = errno;
  const int file = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
  if (file >= 0) close(file);
  stpcpy(folder->marked, name_of(folder));
  errno = saved;
}

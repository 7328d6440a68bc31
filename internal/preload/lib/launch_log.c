#include "launch_log.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdio_ext.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "folder.h"
#include "libc.h"

static struct {
  pthread_once_t once;
  struct launch_log *log;
  char path[PATH_MAX];
} state = {.once = PTHREAD_ONCE_INIT};

static struct folder folder = {.variable = "CORDON_KERNELS_FOLDER"};

// Texts that mark the lines which a framework prints between tests. A newline follows each.
static const char *boundaries;

void launch_log_loaded(void) { folder_mark_loaded(&folder); }

// A process that can't add to the log says so by removing it, which takes no descriptor and no space.
static void map_log(void) {
  if (!folder_path(&folder, "log", state.path)) return;
  const int saved = errno;
  launch_log_loaded();
  const int file = open(state.path, O_RDWR | O_CLOEXEC);
  void *mapped = mmap(NULL, sizeof *state.log, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  if (mapped == MAP_FAILED) {
    unlink(state.path);
  } else {
    state.log = mapped;
  }
  if (file >= 0) close(file);
  errno = saved;
}

struct launch_log *launch_log(void) {
  pthread_once(&state.once, map_log);
  return state.log;
}

// The file is opened for each entry, since the program may close any descriptor.
void launch_log_add(const char *format, ...) {
  if (!launch_log()) return;
  const int saved = errno;
  char *lines = NULL;
  va_list fields;
  va_start(fields, format);
  const int length = vasprintf(&lines, format, fields);
  va_end(fields);
  const int file = open(state.path, O_WRONLY | O_APPEND | O_CLOEXEC);
  if (length < 0 || write(file, lines, length) != length) state.log->entry_lost = true;
  if (file >= 0) close(file);
  if (length >= 0) free(lines);
  errno = saved;
}

int launch_log_new_file(char path[PATH_MAX]) {
  return folder_path(&folder, "image-XXXXXX", path) ? mkostemp(path, O_CLOEXEC) : -1;
}

static void add_boundary(const char *line, size_t length) {
  launch_log_add("boundary\t%.*s\n", (int)length, line);
  if (launch_log()) launch_log()->period++;
}

void cordon_test_begins(const char *line) { add_boundary(line, strcspn(line, "\n")); }

// Looks for boundaries in the whole lines of some text.
static void find_boundaries(const char *text, size_t size) {
  for (const char *end = NULL; (end = memchr(text, '\n', size)); size -= end + 1 - text, text = end + 1) {
    for (const char *start = boundaries, *next = NULL; (next = strchr(start, '\n')); start = next + 1) {
      if (memmem(text, end - text, start, next - start)) add_boundary(text, end - text);
    }
  }
}

// A framework with no plugin flushes such a line before the test begins. By the time that cordon has read it from the
// pipe, later tests may have run, so it is caught here.
__attribute__((visibility("default"))) int fflush(FILE *stream) {
  static _Atomic(int (*)(FILE *)) next;
  if (!next) next = (int (*)(FILE *))libc_dlsym()(RTLD_NEXT, "fflush");
  if (boundaries && stream == stdout) {
    flockfile(stream);
    if (__fpending(stream) > 0) find_boundaries(stream->_IO_write_base, __fpending(stream));
    funlockfile(stream);
  }
  return next(stream);
}

// A child may be given a folder of its own.
static void after_fork(void) { state = (__typeof__(state)){.once = PTHREAD_ONCE_INIT}; }

__attribute__((constructor)) static void on_load(void) {
  boundaries = getenv("CORDON_TEST_BOUNDARIES");
  pthread_atfork(NULL, NULL, after_fork);
}

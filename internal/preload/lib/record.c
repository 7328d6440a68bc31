#include "record.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/uio.h>
#include <unistd.h>

#include "folder.h"

enum {
  // After a few trips of one kind the rest add nothing.
  TRIPS_OF_A_KIND = 6,
  // More than there are phrases for record_unfaithful.
  PHRASE_LIMIT = 32,
};

static struct {
  pthread_mutex_t lock;
  _Atomic(struct record *) record;
  char path[PATH_MAX];
  atomic_int faults, damages, failed_launches;
  _Atomic(const char *) phrases[PHRASE_LIMIT];
} state = {.lock = PTHREAD_MUTEX_INITIALIZER};

static struct folder folder = {.variable = "CORDON_GUARD_RECORDS"};

bool record_wanted(void) { return folder_is_named(&folder); }

void record_loaded(void) { folder_mark_loaded(&folder); }

// Where no file can be made the guard works on, and cordon finds no record of any guarded allocation.
static struct record *make_record(void) {
  static struct record unsaved;
  const int file = folder_path(&folder, "process-XXXXXX", state.path) ? mkostemp(state.path, O_CLOEXEC) : -1;
  if (file < 0) return &unsaved;
  void *mapped = MAP_FAILED;
  // Writing takes the disk space now. On a full disk, a store to a hole would kill the program.
  if (write(file, &unsaved, sizeof unsaved) == sizeof unsaved) {
    mapped = mmap(NULL, sizeof unsaved, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  }
  close(file);
  return mapped == MAP_FAILED ? &unsaved : mapped;
}

struct record *record(void) {
  if (!state.record) {
    pthread_mutex_lock(&state.lock);
    if (!state.record) {
      struct record *made = make_record();
      made->version = RECORD_VERSION;
      state.record = made;
    }
    pthread_mutex_unlock(&state.lock);
  }
  return state.record;
}

// The file is opened for each entry, since the program may close any descriptor. One write keeps threads' lines apart.
static bool append(char *line, int length) {
  const int file = open(state.path, O_WRONLY | O_APPEND | O_CLOEXEC);
  if (file < 0) return false;
  const struct iovec parts[] = {{line, length}, {"\n", 1}};
  const bool written = writev(file, parts, 2) == length + 1;
  return close(file) == 0 && written;
}

void record_entry(const char *format, ...) {
  const int saved = errno;
  struct record *made = record();
  char *line = NULL;
  va_list fields;
  va_start(fields, format);
  const int length = vasprintf(&line, format, fields);
  va_end(fields);
  for (int i = 0; i < length; i++) {
    if (line[i] == '\n') line[i] = ' ';
  }
  if (length < 0 || !append(line, length)) made->entry_lost = true;
  if (length >= 0) free(line);
  errno = saved;
}

static bool take_one(atomic_int *taken, int limit) {
  if (*taken >= limit) return false;  // or it would wrap in the end
  return atomic_fetch_add(taken, 1) < limit;
}

static void add_trip(const char *kind, CUresult error, size_t size, int64_t offset, const char *kernel) {
  record_entry("%s\t%d\t%zu\t%" PRId64 "\t%s", kind, error, size, offset, kernel ? kernel : "");
}

static CUresult add_fault(const char *kind, CUresult result, const char *kernel) {
  if (is_fatal_error(result) && take_one(&state.faults, 1)) add_trip(kind, result, 0, 0, kernel);
  return result;
}

CUresult record_result(CUresult result) { return add_fault("fault", result, NULL); }
CUresult record_launch_result(CUresult result, const char *kernel) { return add_fault("fault", result, kernel); }
CUresult record_unchecked(CUresult result, const char *kernel) { return add_fault("unchecked-fault", result, kernel); }

void record_damage(size_t size, int64_t offset, const char *kernel) {
  if (take_one(&state.damages, TRIPS_OF_A_KIND)) add_trip("damage", CUDA_SUCCESS, size, offset, kernel);
}

void record_failed_launch(CUresult error, const char *kernel) {
  if (take_one(&state.failed_launches, TRIPS_OF_A_KIND)) add_trip("failed-launch", error, 0, 0, kernel);
}

void record_unfaithful(const char *phrase) {
  for (int i = 0; i < PHRASE_LIMIT; i++) {
    const char *known = NULL;
    if (atomic_compare_exchange_strong(&state.phrases[i], &known, phrase)) break;
    if (known == phrase) return;
  }
  record_entry("unfaithful\t%s", phrase);
}

void record_after_fork(void) { state = (__typeof__(state)){.lock = PTHREAD_MUTEX_INITIALIZER}; }

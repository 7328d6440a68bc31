#include "record.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static struct {
  pthread_mutex_t lock;
  _Atomic(struct record *) record;
  atomic_int trips, faults, damages, failed_launches;
} state = {.lock = PTHREAD_MUTEX_INITIALIZER};

// The folder that was last marked. It serves a program that has since cleared its environment.
static char marked[PATH_MAX];

// The variable is read anew each time: a process that forks a child for each test gives each child its own folder.
static const char *folder(void) {
  const char *set = getenv("CORDON_GUARD_RECORDS");
  return set ? set : marked;
}

static bool path_of(char path[PATH_MAX], const char *name) {
  const size_t length = strlen(folder());
  if (length == 0 || length + 1 + strlen(name) >= PATH_MAX) return false;
  stpcpy(stpcpy(stpcpy(path, folder()), "/"), name);
  return true;
}

void record_loaded(void) {
  char path[PATH_MAX];
  if (strcmp(folder(), marked) == 0 || !path_of(path, "loaded")) return;
  const int saved = errno;
  const int file = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
  if (file >= 0) close(file);
  stpcpy(marked, folder());
  errno = saved;
}

// Where no file can be made the guard works on, and cordon finds no record of any guarded allocation.
static struct record *make_record(void) {
  static struct record unsaved;
  char path[PATH_MAX];
  const int file = path_of(path, "process-XXXXXX") ? mkostemp(path, O_CLOEXEC) : -1;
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

static void add_trip(enum trip_kind kind, CUresult error, size_t size, int64_t offset, const char *kernel) {
  struct trip *trip = &record()->trips[state.trips++];
  trip->error = error;
  trip->size = size;
  trip->offset = offset;
  if (kernel) memcpy(trip->kernel, kernel, strnlen(kernel, sizeof trip->kernel - 1));
  trip->kind = kind;
}

static bool take_one(atomic_int *taken, int limit) {
  if (*taken >= limit) return false;  // or it would wrap in the end
  return atomic_fetch_add(taken, 1) < limit;
}

bool is_fault(CUresult result) {
  return result == CUDA_ERROR_ILLEGAL_ADDRESS || result == CUDA_ERROR_LAUNCH_TIMEOUT || result == CUDA_ERROR_ASSERT ||
         (result >= CUDA_ERROR_HARDWARE_STACK_ERROR && result <= CUDA_ERROR_LAUNCH_FAILED);
}

void record_fault(enum trip_kind kind, CUresult error, const char *kernel) {
  if (is_fault(error) && take_one(&state.faults, 1)) add_trip(kind, error, 0, 0, kernel);
}

CUresult record_result(CUresult result) {
  record_fault(TRIP_FAULT, result, NULL);
  return result;
}

void record_damage(size_t size, int64_t offset, const char *kernel) {
  if (take_one(&state.damages, TRIPS_OF_A_KIND)) add_trip(TRIP_DAMAGE, CUDA_SUCCESS, size, offset, kernel);
}

void record_failed_launch(CUresult error, const char *kernel) {
  if (take_one(&state.failed_launches, TRIPS_OF_A_KIND)) add_trip(TRIP_FAILED_LAUNCH, error, 0, 0, kernel);
}

void record_after_fork(void) { state = (__typeof__(state)){.lock = PTHREAD_MUTEX_INITIALIZER}; }

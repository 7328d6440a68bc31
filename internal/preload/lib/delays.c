#include "delays.h"

#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "call_stack.h"
#include "driver.h"
#include "hold.h"
#include "launches.h"
#include "loading.h"
#include "lock.h"
#include "shared_memory.h"
#include "streams.h"
#include "upload.h"

enum {
  // The first stream to get work has a turn to itself, and the others take the remaining turns in rotation.
  TURNS = 8,
  // So many streams are remembered. One that comes back after more than that counts as new.
  STREAM_LIMIT = 256,
};

// The file that all the processes of a test share.
struct ledger {
  // cordon's choices. Operations are numbered within their turn, from 0.
  uint64_t turn;         // whose streams are held back; TURNS for none
  uint64_t first, last;  // the operations that are
  uint64_t describe_from;
  // What was seen.
  _Atomic uint64_t host_access;
  _Atomic uint64_t out_of_holds;
  _Atomic uint64_t operations[TURNS];  // the most in any one process
};

static struct {
  pthread_once_t once;
  struct ledger *ledger;  // NULL unless the tool is on
  char path[PATH_MAX];
  struct known_stream {
    CUcontext context;
    uintptr_t identity;
    unsigned turn;
  } streams[STREAM_LIMIT];
  unsigned stream_count;
  uint64_t operations[TURNS], all_operations;
  // The stream of the latest hold, if nothing has happened since but work in that stream.
  _Atomic(const struct known_stream *) behind_hold;
} state = {.once = PTHREAD_ONCE_INIT};

static void after_fork(void) {
  state = (__typeof__(state)){.once = PTHREAD_ONCE_INIT};
  lock_after_fork();
  hold_after_fork();
}

static void open_ledger(void) {
  const char *path = getenv("CORDON_STREAMS");
  pthread_atfork(NULL, NULL, after_fork);
  const int file = path ? open(path, O_RDWR | O_CLOEXEC) : -1;
  if (file < 0) return;
  void *mapped = mmap(NULL, sizeof *state.ledger, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  close(file);
  snprintf(state.path, sizeof state.path, "%s", path);
  if (mapped != MAP_FAILED) state.ledger = mapped;
}

// The variable is read at the first use of the GPU, and so after any fork.
static bool is_on(void) {
  pthread_once(&state.once, open_ledger);
  return state.ledger != NULL;
}

static const struct known_stream *find_stream(CUstream handle) {
  struct known_stream stream = {context_handle_of(handle), stream_identity(handle), 0};
  for (unsigned i = 0; i < state.stream_count && i < STREAM_LIMIT; i++) {
    const struct known_stream *known = &state.streams[i];
    if (known->context == stream.context && known->identity == stream.identity) return known;
  }
  if (state.stream_count > 0) {
    stream.turn = 1 + ((state.stream_count - 1) % (TURNS - 1));
    hold_for_other_streams();
  }
  struct known_stream *place = &state.streams[state.stream_count++ % STREAM_LIMIT];
  *place = stream;
  return place;
}

struct operation {
  const struct known_stream *stream;  // NULL if it goes into a graph, and doesn't run now
  uint64_t number, number_in_process;
  bool chosen;
};

static struct operation count(CUstream handle) {
  struct ledger *ledger = state.ledger;
  int status = 0;
  if (REAL(cuStreamIsCapturing)(handle, &status) != CUDA_SUCCESS || status != 0) return (struct operation){0};
  const struct known_stream *stream = find_stream(handle);
  const uint64_t number = state.operations[stream->turn]++;
  uint64_t most = ledger->operations[stream->turn];
  while (most <= number && !atomic_compare_exchange_weak(&ledger->operations[stream->turn], &most, number + 1))
    continue;
  if (stream != state.behind_hold) state.behind_hold = NULL;
  const bool chosen = stream->turn == ledger->turn && number >= ledger->first && number <= ledger->last;
  return (struct operation){stream, number, state.all_operations++, chosen};
}

// Replaces the description beside the ledger, so that it is always whole.
static void describe(struct operation operation, const char *call, CUfunction kernel) {
  char path[PATH_MAX + 32];
  char draft[PATH_MAX + 64];
  snprintf(path, sizeof path, "%s.operation", state.path);
  snprintf(draft, sizeof draft, "%s.%d.%" PRIu64, path, getpid(), operation.number);
  FILE *out = fopen(draft, "we");
  if (!out) return;
  const char *name = kernel_name(kernel);
  fprintf(out, "operation\t%" PRIu64 "\t%s\t%s\n", operation.number_in_process, call, name ? name : "");
  call_stack_write(out);
  if (fclose(out) == 0) rename(draft, path);
}

static bool runs_on_host(const char *call) { return strstr(call, "HostFunc") || strstr(call, "Callback"); }

// Returns the operation's stream if it is to be held back, or else NULL.
static const struct known_stream *begin(const char *call, CUstream stream, CUfunction kernel) {
  if (!is_on()) return NULL;
  if (runs_on_host(call)) delays_note_host_access();
  lock();
  const struct operation operation = count(stream);
  unlock();
  if (operation.chosen && operation.number >= state.ledger->describe_from) describe(operation, call, kernel);
  hold_call_begins();
  return operation.chosen ? operation.stream : NULL;
}

static void hold(const struct known_stream *stream, CUstream handle) {
  const bool held_already = atomic_exchange(&state.behind_hold, stream) == stream && hold_is_fresh();
  hold_call_begins();  // However long the host has been in the driver, it is not blocked by this hold.
  if (!held_already && !hold_queue(handle)) state.ledger->out_of_holds = true;
}

void delays_begin_launch(const char *name, CUstream stream, CUfunction kernel) {
  const struct known_stream *chosen = begin(name, stream, kernel);
  if (!chosen) return;
  if (kernel) load_neighbours(kernel);
  hold(chosen, stream);
}

bool delays_begin_work(const char *name, CUstream stream, enum call call, const word *arguments) {
  launches_add_work(name);
  const struct known_stream *chosen = begin(name, stream, NULL);
  if (!chosen) return false;
  struct upload upload;
  const bool in_two_parts = upload_of(call, arguments, &upload) && upload_begin(&upload, stream);
  hold(chosen, stream);
  return in_two_parts && upload_end(&upload, stream);
}

void delays_begin_wait(void) {
  if (is_on()) hold_call_begins();
}

void delays_end(void) { hold_call_ends(); }

void delays_note_event(void) { state.behind_hold = NULL; }

void delays_note_host_access(void) {
  launches_add_host_access();
  if (is_on()) state.ledger->host_access = true;
}

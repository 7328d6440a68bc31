#include "streams.h"

#include <stdlib.h>

#include "driver.h"
#include "lock.h"
#include "record.h"

static LIST_HEAD(, stream) busy;
static uint64_t now;

uintptr_t stream_identity(CUstream handle) {
  // Odd numbers above 1 are no stream's address.
  static atomic_uintptr_t threads = 1;
  static _Thread_local uintptr_t own;
  if (handle != CU_STREAM_PER_THREAD) return (uintptr_t)handle;
  if (!own) own = threads += 2;
  return own;
}

static struct stream *find(const struct context *context, CUstream handle) {
  struct stream *stream = NULL;
  LIST_FOREACH(stream, &busy, link) {
    if (stream->identity == stream_identity(handle) && stream->context == context) break;
  }
  return stream;
}

struct stream *streams_begin(struct context *context, CUstream handle) {
  struct stream *stream = find(context, handle);
  now++;  // What the guard adds to this work comes after any wait that has begun.
  if (!stream) {
    stream = malloc(sizeof *stream);
    if (!stream) return NULL;
    *stream = (struct stream){.handle = handle, .identity = stream_identity(handle), .context = context, .first = now};
    LIST_INSERT_HEAD(&busy, stream, link);
  }
  stream->calls++;
  context_await_fills(handle, &stream->fills_awaited);
  return stream;
}

void streams_end(struct stream *stream) {
  stream->calls--;
  stream->latest = ++now;
}

uint64_t streams_now(void) { return now; }

static void forget(struct stream *stream) {
  LIST_REMOVE(stream, link);
  free(stream);
}

// No thread can ask about a destroyed stream, or another thread's default stream. It is busy until it is waited for.
static bool has_finished(const struct stream *stream) {
  if (stream->calls > 0 || stream->identity != stream_identity(stream->handle) || capturing()) return false;
  if (!context_enter(stream->context->handle)) return false;
  const CUresult result = record_unchecked(REAL(cuStreamQuery)(stream->handle), NULL);
  context_leave();
  return result == CUDA_SUCCESS;
}

// Stops at the first busy stream if one is enough.
static bool any_busy(const struct stream *except, bool one_is_enough) {
  bool any = false;
  for (struct stream *stream = LIST_FIRST(&busy), *next = NULL; stream; stream = next) {
    next = LIST_NEXT(stream, link);
    if (stream == except) continue;
    if (has_finished(stream)) {
      forget(stream);
      continue;
    }
    any = true;
    if (one_is_enough) break;
  }
  return any;
}

void streams_poll(void) { any_busy(NULL, false); }

bool streams_busy_beside(const struct stream *stream) { return any_busy(stream, true); }

bool streams_reached(uint64_t moment) {
  const struct stream *stream = NULL;
  LIST_FOREACH(stream, &busy, link) {
    if (stream->first <= moment) return false;
  }
  return true;
}

bool streams_idle(void) { return LIST_EMPTY(&busy) && !capturing(); }

void streams_waited(const struct context *context, CUstream handle, uint64_t moment) {
  for (struct stream *stream = LIST_FIRST(&busy), *next = NULL; stream; stream = next) {
    next = LIST_NEXT(stream, link);
    const bool meant = stream->context == context && (!handle || stream->identity == stream_identity(handle));
    if (!meant || stream->first > moment) continue;
    if (stream->calls == 0 && stream->latest <= moment) {
      forget(stream);
    } else {
      stream->first = moment + 1;  // Another thread has given it more.
    }
  }
}

void streams_destroying(CUstream handle) {
  for (struct stream *stream = LIST_FIRST(&busy), *next = NULL; stream; stream = next) {
    next = LIST_NEXT(stream, link);
    if (stream->identity != stream_identity(handle)) continue;
    if (has_finished(stream)) {
      forget(stream);
    } else {
      stream->identity = 0;
    }
  }
}

void streams_after_fork(void) { LIST_INIT(&busy); }

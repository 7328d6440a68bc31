#include "hold.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#include "context.h"
#include "driver.h"

enum {
  // So many holds can be in the streams at a time.
  SLOTS = 512,
  HOLD_LIMIT = 5000,
  TICK_US = 50,
  // With one stream there is only the host to overtake it, and a blocked host won't.
  ONE_STREAM_DIVISOR = 5,
};

// The first holds of a process are long enough for a GPU that other tests share. Later ones are shorter, and at last
// there are none, so that a test with many steps still ends in good time.
static const struct length {
  uint32_t last_hold;
  int64_t lag_us;  // a hold lasts this long from when it was queued, unless the host blocks
  int64_t gap_us;  // and in any case this long from when its stream came to it
} lengths[] = {{50, 50000, 10000}, {500, 10000, 1000}, {HOLD_LIMIT, 2000, 200}};

// What the GPU sees of a slot: the numbers of the latest holds that it has come to, and that it may pass.
struct words {
  _Atomic uint32_t reached, released;
};

struct slot {
  _Atomic uint32_t number;  // of its hold; 0 while it is free
  _Atomic int64_t queued_us;
  int64_t reached_us;  // 0 until the releaser has seen that
};

static struct {
  pthread_once_t once;
  struct words *words;
  struct slot slots[SLOTS];
  _Atomic uint32_t holds;
  atomic_bool other_streams;
  atomic_int calls;  // that are in progress
  _Atomic int64_t latest_call_us;
} state = {.once = PTHREAD_ONCE_INIT};

static _Thread_local bool in_call;

static int64_t now_us(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (now.tv_sec * 1000000) + (now.tv_nsec / 1000);
}

static const struct length *length_of(uint32_t number) {
  const struct length *length = lengths;
  while (number > length->last_hold) length++;
  return length;
}

static bool is_over(const struct slot *slot, int64_t now) {
  const struct length *length = length_of(slot->number);
  const int64_t gap = length->gap_us / (state.other_streams ? 1 : ONE_STREAM_DIVISOR);
  const bool host_is_blocked = state.calls > 0 && now - state.latest_call_us >= gap;
  return now - slot->reached_us >= gap && (host_is_blocked || now - slot->queued_us >= length->lag_us);
}

static void *release_holds(void *unused) {
  for (;; usleep(TICK_US)) {
    const int64_t now = now_us();
    for (int i = 0; i < SLOTS; i++) {
      struct slot *slot = &state.slots[i];
      const uint32_t number = slot->number;
      if (number == 0 || state.words[i].reached != number) continue;
      if (slot->reached_us == 0) slot->reached_us = now;
      if (!is_over(slot, now)) continue;
      state.words[i].released = number;
      slot->reached_us = 0;
      slot->number = 0;
    }
  }
  return unused;
}

// The words are in memory of our own, since the driver's would go with the context that allocated it.
static void start(void) {
  void *words = mmap(NULL, SLOTS * sizeof *state.words, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (words == MAP_FAILED) return;
  state.words = words;
  sigset_t all;
  sigset_t programs;
  pthread_t releaser;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &programs);  // The thread must not take the program's signals.
  if (pthread_create(&releaser, NULL, release_holds, NULL) != 0) state.words = NULL;
  pthread_sigmask(SIG_SETMASK, &programs, NULL);
}

// Returns the address at which the current context sees the words, or 0.
static CUdeviceptr device_words(void) {
  CUdeviceptr address = 0;
  if (REAL(cuMemHostGetDevicePointer_v2)(&address, state.words, 0) == CUDA_SUCCESS) return address;
  int mode = CU_STREAM_CAPTURE_MODE_RELAXED;  // Or this would ruin the capture of another stream.
  REAL(cuThreadExchangeStreamCaptureMode)(&mode);
  REAL(cuMemHostRegister_v2)((word)state.words, SLOTS * sizeof *state.words, CU_MEMHOSTREGISTER_PORTABLE_DEVICEMAP);
  REAL(cuThreadExchangeStreamCaptureMode)(&mode);
  return REAL(cuMemHostGetDevicePointer_v2)(&address, state.words, 0) == CUDA_SUCCESS ? address : 0;
}

// If the driver refuses these calls, it will refuse the program's too, or else the self-test has failed.
static void queue(CUstream stream, uint32_t number) {
  struct slot *slot = &state.slots[number % SLOTS];
  const CUdeviceptr all = device_words();
  uint32_t vacant = 0;
  if (!all || !atomic_compare_exchange_strong(&slot->number, &vacant, number)) return;
  slot->queued_us = now_us();
  const CUdeviceptr words = all + (number % SLOTS * sizeof(struct words));
  const CUdeviceptr reached = words + offsetof(struct words, reached);
  const CUdeviceptr released = words + offsetof(struct words, released);
  if (REAL(cuStreamWriteValue32_v2)((word)stream, reached, number, 0) == CUDA_SUCCESS) {
    REAL(cuStreamWaitValue32_v2)((word)stream, released, number, CU_STREAM_WAIT_VALUE_GEQ);
  } else {
    slot->number = 0;
  }
}

bool hold_queue(CUstream stream) {
  pthread_once(&state.once, start);
  const uint32_t number = state.holds < HOLD_LIMIT ? ++state.holds : UINT32_MAX;
  if (number > HOLD_LIMIT) return false;
  if (state.words && context_enter(context_handle_of(stream))) {
    queue(stream, number);
    context_leave();
  }
  return true;
}

bool hold_is_fresh(void) {
  const struct slot *latest = &state.slots[state.holds % SLOTS];
  const uint32_t number = latest->number;
  return number != 0 && now_us() - latest->queued_us < length_of(number)->lag_us / 2;
}

void hold_for_other_streams(void) { state.other_streams = true; }

void hold_call_begins(void) {
  state.latest_call_us = now_us();
  if (!in_call) state.calls++;
  in_call = true;
}

void hold_call_ends(void) {
  if (in_call) state.calls--;
  in_call = false;
}

void hold_after_fork(void) { state = (__typeof__(state)){.once = PTHREAD_ONCE_INIT}; }

#include "process.h"

#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "driver.h"
#include "launch_log.h"
#include "libc.h"
#include "lock.h"
#include "settings.h"

enum {
  // A program may exit with a kernel that never ends. After this long it is let go, with the check still due.
  EXIT_WAIT_SECONDS = 10,
  // How long a call that lacks memory waits for the GPU to finish with what has been freed.
  MEMORY_WAIT_MS = 1000,
};

static struct heap heap;
static bool heap_started;

// The process that uses the GPU. A child of vfork shares this memory, but not the GPU.
static _Atomic pid_t user;

static atomic_bool binds_deeply;
static void (*next_exit)(int);

struct heap *process_heap(void) {
  if (!heap_started) heap_start(&heap);
  heap_started = true;
  return &heap;
}

CUresult process_wait(uint64_t devices) {
  CUcontext handles[CONTEXT_LIMIT];
  int count = 0;
  lock();
  const uint64_t moment = streams_now();
  for (const struct context *context = NULL; (context = context_after(context));) {
    if (devices >> context->device & 1) handles[count++] = context->handle;
  }
  unlock();

  CUresult first = CUDA_SUCCESS;
  for (int i = 0; i < count; i++) {
    if (!context_enter(handles[i])) continue;
    const CUresult result = REAL(cuCtxSynchronize)();
    context_leave();
    if (!is_fatal_error(first) && result != CUDA_SUCCESS) first = result;
    lock();
    streams_waited(context_find(handles[i]), NULL, moment);
    unlock();
  }
  return first;
}

bool process_check(uint64_t devices, const char *kernel) {
  hold_off_captures();
  lock();
  const bool possible = !capturing();
  const uint64_t moment = streams_now();
  unlock();
  if (possible) {
    record_unchecked(process_wait(devices), kernel);
    lock();
    heap_check(process_heap(), devices, moment, kernel);
    heap_tidy(process_heap());
    unlock();
  }
  allow_captures();
  return possible;
}

bool process_gave_back(CUresult result) {
  if (result != CUDA_ERROR_OUT_OF_MEMORY) return false;
  for (int waited_ms = 0; waited_ms < MEMORY_WAIT_MS; waited_ms++) {
    lock();
    const bool given = heap_give_back(process_heap());
    const bool more_to_come = !TAILQ_EMPTY(&process_heap()->freed) && !capturing();
    unlock();
    if (given) return true;
    if (!more_to_come) break;
    record_unfaithful("a call that lacked memory waited for the GPU");
    usleep(1000);
  }
  record()->out_of_memory = true;
  record_unfaithful("allocations take more memory, and memory ran out");
  return false;
}

void process_binds_deeply(void) { binds_deeply = true; }

// Such a library may be the only one that uses the GPU, so the driver is asked whether anyone has started it.
static void count_deep_binding(void) {
  CUcontext current = NULL;
  if (!atomic_exchange(&binds_deeply, false) || !driver_find(CALL_cuCtxGetCurrent)) return;
  if (REAL(cuCtxGetCurrent)(&current) == CUDA_ERROR_NOT_INITIALIZED) return;
  record()->unguarded[REASON_DEEP_BINDING]++;
  launch_log_add("incomplete\tit loaded a library with RTLD_DEEPBIND, whose calls go round cordon\n");
}

static void *check(void *unused) {
  if (process_check(EVERY_DEVICE, NULL)) record()->exit_check_due = false;
  return unused;
}

static void check_at_exit(void) {
  pid_t self = getpid();
  if (!atomic_compare_exchange_strong(&user, &self, 0)) return;
  count_deep_binding();
  struct timespec deadline;
  clock_gettime(CLOCK_REALTIME, &deadline);
  deadline.tv_sec += EXIT_WAIT_SECONDS;
  pthread_t checker;
  if (pthread_create(&checker, NULL, check, NULL) != 0) return;
  if (pthread_timedjoin_np(checker, NULL, &deadline) != 0) pthread_detach(checker);
}

// A child can't use its parent's contexts, and has a record of its own.
static void after_fork(void) {
  user = 0;
  heap_started = false;
  record_after_fork();
  lock_after_fork();
  context_after_fork();
  streams_after_fork();
}

static void watch_forks(void) { pthread_atfork(NULL, NULL, after_fork); }

struct record *process_record(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, watch_forks);
  return record();
}

static void arrange_check_at_exit(void) {
  user = getpid();
  process_record()->exit_check_due = true;
  // Handlers run last to first, and the CUDA runtime has registered its own by now, so it is still up for ours.
  atexit(check_at_exit);
}

// Loading waits for the device, so the time for it is the context's first use, or else the first at which it is idle.
static void load_kernels(struct context *context) {
  if (context->kernels.state != KERNELS_UNTRIED || !streams_idle() || !context_enter(context->handle)) return;
  kernels_load(&context->kernels, context->device);
  context_leave();
}

struct context *process_context(CUstream stream) {
  CUcontext handle = settings()->guard ? context_handle_of(stream) : NULL;
  if (!handle) return NULL;
  struct context *context = context_find(handle);
  if (context) {
    load_kernels(context);
    return context;
  }
  context = context_add(handle);
  if (!context) return NULL;
  streams_poll();
  load_kernels(context);
  arrange_check_at_exit();
  return context;
}

static void mark_loaded(void) {
  record_loaded();
  launch_log_loaded();
}

__attribute__((constructor)) static void on_load(void) {
  next_exit = (void (*)(int))libc_dlsym()(RTLD_NEXT, "_exit");
  mark_loaded();
}

// A forked child that was given a folder of its own may never touch the GPU.
__attribute__((destructor)) static void on_unload(void) {
  mark_loaded();
  count_deep_binding();
}

// A signal is blocked while its handler runs. A handler may have interrupted the driver, or malloc.
static bool in_signal_handler(void) {
  sigset_t blocked;
  pthread_sigmask(SIG_BLOCK, NULL, &blocked);
  for (int number = 1; number < NSIG; number++) {
    struct sigaction action;
    if (sigismember(&blocked, number) != 1 || sigaction(number, NULL, &action) != 0) continue;
    if (action.sa_handler != SIG_DFL && action.sa_handler != SIG_IGN) return true;
  }
  return false;
}

// Forked children, such as those of Python's multiprocessing, end here and run no exit handlers.
__attribute__((visibility("default"))) void _exit(int status) {
  mark_loaded();
  if (user == getpid() && !in_signal_handler()) check_at_exit();
  if (next_exit) next_exit(status);
  for (;;) syscall(SYS_exit_group, status);
}

__attribute__((visibility("default"))) void _Exit(int status) { _exit(status); }

#include "process.h"

#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "capture.h"
#include "dlsym.h"
#include "driver.h"
#include "heap.h"

// A program may exit with a kernel that never ends. After this long it is let go, with the check still due.
enum { EXIT_WAIT_SECONDS = 10 };

// The process that uses the GPU. A child of vfork shares this memory, but not the GPU.
static _Atomic pid_t user;

static void (*next_exit)(int);

static void *check(void *unused) {
  if (heap_check(EVERY_DEVICE, NULL)) record()->exit_check_due = false;
  return unused;
}

static void check_at_exit(void) {
  pid_t self = getpid();
  if (!atomic_compare_exchange_strong(&user, &self, 0)) return;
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
  record_after_fork();
  context_after_fork();
  capture_after_fork();
  heap_after_fork();
}

static void watch_forks(void) { pthread_atfork(NULL, NULL, after_fork); }

void process_uses_gpu(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, watch_forks);
  user = getpid();
  record()->exit_check_due = true;
  // Handlers run last to first, and the CUDA runtime has registered its own by now, so it is still up for ours.
  atexit(check_at_exit);
}

__attribute__((constructor)) static void on_load(void) {
  next_exit = (void (*)(int))libc_dlsym()(RTLD_NEXT, "_exit");
  record_loaded();
}

// A forked child that was given a folder of its own may never touch the GPU.
__attribute__((destructor)) static void on_unload(void) { record_loaded(); }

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
EXPORT void _exit(int status) {
  record_loaded();
  if (user == getpid() && !in_signal_handler()) check_at_exit();
  if (next_exit) next_exit(status);
  for (;;) syscall(SYS_exit_group, status);
}

EXPORT void _Exit(int status) { _exit(status); }

// What the generated tests do, in any framework. A test's body, set-up or teardown is a line of these steps:
//
//   fail, skip, crash, exit-0   end the test so
//   say=WORD, alarm             print the word, or words that look like a failure
//   set=FLAG                    set a flag, which lasts as long as the process
//   if=FLAG, unless=FLAG        take the next step only if the flag is set, or is not
//   on-runs=DIGITS              take the next step only on the runs whose digit is 1; the last digit repeats
//   at-exit                     take the remaining steps when the process ends, and exit 3 if they fail
//   write=OFFSET                have a kernel write at this offset of 1,024 bytes
//   wait                        wait for the GPU, and fail if a kernel has faulted
//   aligned                     fail unless an allocation is aligned as the driver's are, and the guard's are not
#define _GNU_SOURCE 1
#include "steps.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "../../preload/testdata/libcuda.h"

static const char alarming[] =
    "CUDA error: an illegal memory access was encountered\n"
    "CUDA error: out of memory\n"
    "Segmentation fault (core dumped)\n"
    "[  FAILED  ] 1 test, listed below:\n"
    "=== 1 failed, 2 errors in 0.01s ===";

static char *steps_at_exit;

static void act_at_exit(void) {
  if (act(steps_at_exit) == FAILED) _exit(3);
}

// The file that RUNS names grows by a byte for each run.
static bool is_chosen_run(const char *digits) {
  const int file = open(getenv("RUNS"), O_WRONLY | O_APPEND | O_CREAT, 0666);
  if (write(file, ".", 1) != 1) abort();
  const size_t run = lseek(file, 0, SEEK_CUR), last = strlen(digits);
  close(file);
  return digits[(run < last ? run : last) - 1] == '1';
}

static CUresult use_gpu(void) {
  static CUcontext context;
  cuInit(0);
  if (!context) cuDevicePrimaryCtxRetain(&context, 0);
  return cuCtxSetCurrent(context);
}

static CUresult launch_write(long offset) {
  CUdeviceptr address = 0;
  CUfunction kernel = NULL;
  use_gpu();
  const CUresult error = cuMemAlloc_v2(&address, 1024);
  if (error) return error;
  address += offset;
  void *parameters[] = {&address};
  cuModuleGetFunction(&kernel, NULL, "write");
  return cuLaunchKernel((word)kernel, 1, 1, 1, 1, 1, 1, 0, 0, (word)parameters, 0);
}

static bool is_aligned(void) {
  CUdeviceptr address = 1;
  use_gpu();
  cuMemAlloc_v2(&address, 1000);
  return address % 256 == 0;
}

static enum outcome check(CUresult error) {
  if (error == CUDA_ERROR_ILLEGAL_ADDRESS) puts("CUDA error: an illegal memory access was encountered");
  return error ? FAILED : PASSED;
}

#define IS(name) (strcmp(step, name) == 0)

enum outcome act(const char *steps) {
  enum outcome outcome = PASSED;
  char *rest = strdupa(steps);
  for (char *value; outcome == PASSED && (value = strtok_r(rest, " ", &rest)); fflush(stdout)) {
    const char *step = strsep(&value, "=");
    bool take_next = true;
    if (IS("fail")) outcome = FAILED;
    if (IS("skip")) outcome = SKIPPED;
    if (IS("crash")) abort();
    if (IS("exit-0")) exit(0);
    if (IS("say")) puts(value);
    if (IS("alarm")) puts(alarming);
    if (IS("set")) setenv(value, "1", 1);
    if (IS("if")) take_next = getenv(value) != NULL;
    if (IS("unless")) take_next = getenv(value) == NULL;
    if (IS("on-runs")) take_next = is_chosen_run(value);
    if (IS("write")) outcome = check(launch_write(strtol(value, NULL, 0)));
    if (IS("wait")) outcome = check(cuCtxSynchronize());
    if (IS("aligned")) outcome = is_aligned() ? PASSED : FAILED;
    if (IS("at-exit")) {
      steps_at_exit = strdup(rest);
      atexit(act_at_exit);
      break;
    }
    if (!take_next) strtok_r(rest, " ", &rest);
  }
  return outcome;
}

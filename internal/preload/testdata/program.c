// Usage: program STEP...
// Takes the steps, each a function below, on the stand-in driver. It exits 1 only if the driver misbehaves.
#define _GNU_SOURCE 1
#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "libcuda.h"

#define EXPECT(condition) ((condition) ? (void)0 : (printf("line %d: %s\n", __LINE__, #condition), exit(1)))
#define OK(call) EXPECT((call) == CUDA_SUCCESS)

// A step is written NAME or NAME=NUMBER.
#define STEP(name) EXPORT void step_##name(long n)

static CUcontext context;
static CUdeviceptr buffer;
static CUstream stream, held;
static unsigned shared_bytes;
static void *module;

static CUresult launch_with(__typeof__(&cuLaunchKernel) launch, const char *name, CUdeviceptr address,
                            unsigned threads) {
  CUfunction kernel = NULL;
  void *parameters[] = {&address};
  OK(cuModuleGetFunction(&kernel, module, name));
  return launch((word)kernel, 1, 1, 1, threads, 1, 1, shared_bytes, (word)stream, (word)parameters, 0);
}

static void in_threads(int count, void *(*run)(void *)) {
  pthread_t threads[8];
  for (int i = 0; i < count; i++) pthread_create(&threads[i], NULL, run, NULL);
  for (int i = 0; i < count; i++) pthread_join(threads[i], NULL);
}

STEP(device) {
  OK(cuInit(0));
  OK(cuDevicePrimaryCtxRetain(&context, (CUdevice)n));
  OK(cuCtxSetCurrent(context));
}

STEP(context) { OK(cuCtxCreate_v2(&context, 0, 0)); }
STEP(destroy) { OK(cuCtxDestroy_v2(context)); }
STEP(reset) { OK(cuDevicePrimaryCtxReset_v2((CUdevice)n)); }
STEP(release) { OK(cuDevicePrimaryCtxRelease_v2((CUdevice)n)); }

STEP(alloc) { OK(cuMemAlloc_v2(&buffer, n)); }
STEP(alloc_fails) { EXPECT(cuMemAlloc_v2(&buffer, n) != CUDA_SUCCESS); }
STEP(managed) { OK(cuMemAllocManaged(&buffer, n, 1)); }
STEP(alloc_async) { OK(cuMemAllocAsync(&buffer, n, stream)); }
STEP(free) { OK(cuMemFree_v2(buffer)); }
STEP(free_async) { OK(cuMemFreeAsync(buffer, stream)); }
STEP(free_fails) { EXPECT(cuMemFree_v2(buffer + n) != CUDA_SUCCESS); }

STEP(pitched) {
  size_t pitch = 0;
  EXPECT(cuMemAllocPitch_v2(&buffer, &pitch, 100, n, 3) == CUDA_ERROR_INVALID_VALUE);
  OK(cuMemAllocPitch_v2(&buffer, &pitch, 100, n, 4));
  EXPECT(pitch == 512 && buffer % 512 == 0);
}

// The number is the pool's kinds of handle.
STEP(from_pool) {
  CUmemoryPool pool = NULL;
  OK(cuMemPoolCreate(&pool,
                     &(CUmemPoolProps){CU_MEM_ALLOCATION_TYPE_PINNED, (int)n, {CU_MEM_LOCATION_TYPE_DEVICE, 0}}));
  OK(cuMemAllocFromPoolAsync(&buffer, 100, pool, stream));
  OK(cuMemPoolDestroy(pool));
}

STEP(own_mapping) {
  CUmemGenericAllocationHandle memory = 0;
  OK(cuMemCreate(&memory, n, &(CUmemAllocationProp){0}, 0));
}

// Allocates and frees until the guard no longer unmaps what is freed.
STEP(spend_budget) {
  for (int kept = 0; kept < 3;) {
    step_alloc(100);
    const size_t before = standin_bytes_in_use(0);
    step_free(0);
    kept += standin_bytes_in_use(0) == before;
  }
}

STEP(hoard) {
  for (long i = 0; i < n; i++) step_alloc(1);
}

STEP(churn_async) {
  for (long i = 0; i < n; i++) step_alloc_async(1), step_free_async(0);
}

STEP(read) { OK(launch_with(cuLaunchKernel, "read", buffer + n, 1)); }
STEP(write) { OK(launch_with(cuLaunchKernel, "write", buffer + n, 1)); }
STEP(bad_launch) { EXPECT(launch_with(cuLaunchKernel, "write", buffer, 2048) == CUDA_ERROR_INVALID_VALUE); }
STEP(memset) { OK(cuMemsetD8Async(buffer, 0, n, (word)stream)); }
STEP(graph) { OK(cuGraphLaunch(NULL, stream)); }
STEP(sync) { EXPECT(cuCtxSynchronize() == n); }
STEP(stream) { OK(cuStreamCreate(&stream, 0)); }
STEP(legacy_stream) { stream = CU_STREAM_LEGACY; }
STEP(destroy_stream) { OK(cuStreamDestroy_v2(stream)); }
STEP(capture) { OK(cuStreamBeginCapture_v2(stream, 0)); }
STEP(end_capture) { EXPECT(cuStreamEndCapture(stream, NULL) == n); }
STEP(ipc) { EXPECT(cuIpcGetMemHandle(NULL, buffer) == n); }
STEP(texture) { OK(cuTexObjectCreate(NULL, &(CUDA_RESOURCE_DESC){CU_RESOURCE_TYPE_LINEAR, buffer + n}, NULL, NULL)); }
STEP(end_with) { OK(launch_with(cuLaunchKernel, "end_with", n, 1)); }
STEP(sync_stream) { OK(cuStreamSynchronize(stream)); }
STEP(hold) { standin_hold(held = stream, true); }
STEP(let_go) { standin_hold(held, false); }
STEP(no_context) { OK(cuCtxSetCurrent(NULL)); }
STEP(pause_ms) { usleep(n * 1000); }

// Copies the byte before one allocation to the byte before another, as a kernel might.
STEP(copy_padding) {
  const CUdeviceptr from = buffer;
  step_alloc(n);
  ((char *)buffer)[-1] = ((char *)from)[-1];
}

STEP(expect_filled) {
  for (long i = 0; i < n; i++) EXPECT(((unsigned char *)buffer)[i] == 0xFF);
}

// Allocates in rounds of different lengths, and expects each allocation to look new, with other padding than its
// neighbour's. It stops at the nth that needs no fill, as its slot has had one ahead, and leaves that one allocated.
STEP(until_filled_ahead) {
  CUdeviceptr many[8];
  for (size_t round = 0;; round++) {
    EXPECT(round < 1000);
    const size_t count = 1 + (round * 5 % (sizeof many / sizeof *many));
    for (size_t i = 0; i < count; i++) {
      const int sets = standin_sets();
      step_alloc(100);
      step_expect_filled(100);
      EXPECT(i == 0 || ((char *)buffer)[-1] != ((char *)many[i - 1])[-1]);
      if (standin_sets() == sets && --n == 0) return;
      step_write(0);
      many[i] = buffer;
    }
    for (size_t i = 0; i < count; i++) OK(cuMemFree_v2(many[i]));
  }
}

// Uses and frees stream-ordered memory of changing sizes, and expects each allocation to look new.
STEP(churn_sizes) {
  for (long i = 0; i < n; i++) {
    const long size = 100 + (i / 2 % 7 * 30);
    step_alloc_async(size);
    step_expect_filled(size);
    step_write(size - 1);
    step_free_async(0);
  }
}

// Makes five allocations, writes just before the one with this number, and frees them all.
STEP(damage_one_of_many) {
  CUdeviceptr many[5];
  const size_t count = sizeof many / sizeof *many;
  for (size_t i = 0; i < count; i++) OK(cuMemAlloc_v2(&many[i], 100));
  OK(launch_with(cuLaunchKernel, "write", many[n] - 1, 1));
  for (size_t i = 0; i < count; i++) OK(cuMemFree_v2(many[i]));
}

STEP(expect_aligned) { EXPECT(buffer % n == 0); }
STEP(expect_in_use) { EXPECT(standin_bytes_in_use(0) == (size_t)n); }
STEP(expect_waits) { EXPECT(standin_device_waits() == n); }
STEP(expect_peer_access) { EXPECT(standin_access(buffer, 1) == n); }

STEP(expect_all_free) {
  size_t available = 0, total = 0;
  OK(cuMemGetInfo_v2(&available, &total));
  EXPECT(available == total);
}

STEP(expect_range) {
  CUdeviceptr start = 0;
  size_t size = 0;
  CUcontext owner = NULL;
  OK(cuMemGetAddressRange_v2(&start, &size, buffer + n - 1));
  EXPECT(start == buffer && size == (size_t)n);
  EXPECT(cuMemGetAddressRange_v2(&start, &size, buffer - 1) != CUDA_SUCCESS);
  EXPECT(cuPointerGetAttribute(&owner, CU_POINTER_ATTRIBUTE_CONTEXT, buffer - 1) != CUDA_SUCCESS);
  OK(cuPointerGetAttribute(&owner, CU_POINTER_ATTRIBUTE_CONTEXT, buffer));
  EXPECT(owner == context);
  int attributes[] = {CU_POINTER_ATTRIBUTE_RANGE_START_ADDR, CU_POINTER_ATTRIBUTE_RANGE_SIZE};
  start = size = 0;
  OK(cuPointerGetAttributes(2, attributes, (void *[]){&start, &size}, buffer + 1));
  EXPECT(start == buffer && size == (size_t)n);
}

// Gives device 1 access to the current context, or takes it away.
STEP(peer) {
  CUcontext peer = NULL;
  OK(cuDevicePrimaryCtxRetain(&peer, 1));
  OK(cuCtxPushCurrent_v2(peer));
  OK(n ? cuCtxEnablePeerAccess(context, 0) : cuCtxDisablePeerAccess(context));
  OK(cuCtxPopCurrent_v2(&peer));
}

STEP(pool_peer) {
  CUmemoryPool pool = NULL;
  OK(cuDeviceGetDefaultMemPool(&pool, 0));
  OK(cuMemPoolSetAccess(pool, &(CUmemAccessDesc){{CU_MEM_LOCATION_TYPE_DEVICE, 1}, CU_MEM_ACCESS_FLAGS_PROT_READWRITE},
                        1));
}

#include "program_faithful.h"
#include "program_kernels.h"

// Other ways to the driver

static void *by_dlsym(const char *symbol) { return dlsym(dlopen("libcuda.so.1", RTLD_LAZY), symbol); }

// As the CUDA runtime does it.
static void *by_proc_address(const char *name, int version, uint64_t flags) {
  __typeof__(&cuGetProcAddress_v2) get = by_dlsym("cuGetProcAddress_v2");
  void *found = NULL;
  OK(get("cuGetProcAddress", (void **)&get, 12000, 0, NULL));
  OK(get(name, &found, version, flags, NULL));
  return found;
}

STEP(alloc_by_dlsym) {
  EXPECT(by_dlsym("cuMemAlloc_v2") && !dlerror());
  EXPECT(!by_dlsym("cuMemcpyPeer") && dlerror());
  OK(((__typeof__(&cuMemAlloc_v2))by_dlsym("cuMemAlloc_v2"))(&buffer, n));
}

STEP(alloc_by_proc_address) {
  EXPECT(((CUresult (*)(void))by_proc_address("cuMemAlloc", 99000, 0))() == CUDA_ERROR_NOT_READY);
  OK(((__typeof__(&cuMemAlloc_v2))by_proc_address("cuMemAlloc", 13000, 0))(&buffer, n));
}

STEP(free_by_proc_address) { OK(((__typeof__(&cuMemFree_v2))by_proc_address("cuMemFree", 13000, 0))(buffer)); }

static void *work_per_thread(void *unused) {
  const uint64_t flags = CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM;
  char byte = 0;
  OK(cuCtxSetCurrent(context));
  OK(launch_with(by_proc_address("cuLaunchKernel", 13000, flags), "read", buffer, 1));
  OK(((__typeof__(&cuMemcpyDtoH_v2))by_proc_address("cuMemcpyDtoH", 13000, flags))((word)&byte, buffer, 1));
  return unused;
}

STEP(per_thread) { in_threads((int)n, work_per_thread); }

static void *churn(void *unused) {
  OK(cuCtxSetCurrent(context));
  for (int i = 1; i <= 50; i++) {
    CUdeviceptr own = 0;
    size_t size = 0;
    OK(i % 2 ? cuMemAlloc_v2(&own, i) : cuMemAllocAsync(&own, i, NULL));
    OK(launch_with(cuLaunchKernel, "write", own + i - 1, 1));
    OK(cuMemGetAddressRange_v2(NULL, &size, own));
    EXPECT(size == (size_t)i);
    OK(i % 3 ? cuMemFree_v2(own) : cuMemFreeAsync(own, NULL));
  }
  return unused;
}

STEP(threads) { in_threads((int)n, churn); }

static void *launch_slowly(void *flag) {
  OK(cuCtxSetCurrent(context));
  OK(launch_with(cuLaunchKernel, "until_zeroed", (CUdeviceptr)flag, 1));
  return NULL;
}

// The same, while one more thread is in the middle of a launch in their stream.
STEP(threads_beside_launch) {
  volatile char *flag = (char *)buffer;
  pthread_t slow;
  *flag = 0;
  pthread_create(&slow, NULL, launch_slowly, (void *)flag);
  while (!*flag) usleep(1000);
  step_threads(n);
  *flag = 0;
  pthread_join(slow, NULL);
}

// Processes

// The child takes the remaining steps. The parent waits, and then takes them too if the number is 1.
STEP(fork) {
  int status = 0;
  if (fork() == 0) return;
  EXPECT(wait(&status) > 0 && status == 0);
  if (!n) exit(0);
}

STEP(fork_and_exit) {
  if (fork() == 0) exit(0);
  wait(NULL);
}

STEP(other_records) { setenv("CORDON_GUARD_RECORDS", getenv("OTHER_RECORDS"), 1); }
STEP(clear_environment) { clearenv(); }
STEP(load_xla) { EXPECT(dlopen(getenv("XLA"), RTLD_LAZY)); }
STEP(load_deeply) { EXPECT(dlopen("neighbour.so", RTLD_LAZY | RTLD_DEEPBIND)); }
STEP(alloc_by_namesake) {
  CUresult (*allocate)(CUdeviceptr *, size_t) = dlsym(dlopen("namesake.so", RTLD_LAZY), "allocate");
  OK(allocate(&buffer, n));
}

static cuMemAlloc_v2_type *allocate_unpatched;
static CUresult allocate_one_more(CUdeviceptr *out, size_t size) { return allocate_unpatched(out, size + 1); }

// UCX overwrites the start of the function that dlsym gives it. It exits 77 if there is no UCX.
STEP(patch_as_ucx) {
  void *ucx = dlopen("libucs.so.0", RTLD_NOW);
  if (!ucx) exit(77);
  signed char (*patch)(void *, void *, const char *, void *, void *) = dlsym(ucx, "ucm_bistro_patch");
  OK(patch(by_dlsym("cuMemAlloc_v2"), allocate_one_more, "cuMemAlloc_v2", &allocate_unpatched, NULL));
}

STEP(getppid) { getppid(); }
STEP(no_more_files) { setrlimit(RLIMIT_NOFILE, &(struct rlimit){0}); }
STEP(_exit) { _exit(0); }
STEP(kill) { raise(SIGKILL); }

STEP(_exit_in_handler) {
  signal(SIGUSR1, _exit);
  raise(SIGUSR1);
}

int main(int count, char **steps) {
  for (int i = 1; i < count; i++) {
    char name[64];
    const char *number = strchr(steps[i], '=');
    snprintf(name, sizeof name, "step_%.*s", (int)strcspn(steps[i], "="), steps[i]);
    void (*step)(long) = dlsym(RTLD_DEFAULT, name);
    EXPECT(step);
    step(number ? strtol(number + 1, NULL, 0) : 0);
  }
}

// A stand-in for the CUDA driver, for tests on a machine with no GPU:
//
//   cc -shared -fPIC -pthread -Wl,-Bsymbolic,-soname,libcuda.so.1 libcuda.c -o libcuda.so.1
//
// Device memory is host pages, so an access to an unmapped address really faults. As on a GPU, the launch succeeds,
// and the next wait and every call after it return error 700. As with the real driver, a small overrun of its own
// allocations goes unnoticed.
//
// It has two devices of 1 GiB. Any module has three kernels, whose one parameter is an address: "read" and "write"
// touch the byte there, and "cordon_canary" does what cordon's self-test does. A block of over 1,024 threads is
// refused. The guard's own two kernels are here too, in C.
#define _GNU_SOURCE 1
#include "libcuda.h"

#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { DEVICES = 2, MEMORY = 1 << 30, PAGE = 2 << 20, BLOCK_LIMIT = 8192, SELF_TEST_OFFSET = 1000 };
enum { NOT_INITIALIZED = 3, INVALID_DEVICE = 101, INVALID_CONTEXT = 201, CAPTURE_UNSUPPORTED = 900 };

struct CUctx_st {
  CUdevice device;
  atomic_int holds, fault;
  atomic_bool active, faulted;
};

struct CUstream_st {
  CUcontext context;
  bool capturing;
};

// An event is reached once the device or the default stream has been waited for.
struct CUevent_st {
  int recorded_at;
};

struct CUfunc_st {
  const char *name;
  void (*run)(volatile char *address);
  void (*run_for_guard)(char *start, int64_t size, int64_t offset, char pattern, int64_t *damage);
};

struct CUmemPoolHandle_st {
  char unused;
};

// Memory that is allocated or mapped.
struct block {
  CUdeviceptr start;
  size_t size;
  CUdevice device;
  bool mapped;
  int access[DEVICES];
};

static atomic_bool initialized;
static struct CUctx_st primaries[DEVICES] = {{.device = 0}, {.device = 1}};
static struct CUmemPoolHandle_st default_pools[DEVICES];
static atomic_size_t in_use[DEVICES];
static atomic_int captures, device_waits, all_waits;
static _Atomic(CUstream) queued_in;  // the stream that has a kernel of the guard's, until that is waited for
static struct block blocks[BLOCK_LIMIT];
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static _Thread_local CUcontext stack[8];
static _Thread_local int depth, capture_mode;
static _Thread_local sigjmp_buf *in_kernel;

#define CURRENT (stack[depth])
#define NEEDS_CONTEXT                                       \
  if (!CURRENT || !CURRENT->active) return INVALID_CONTEXT; \
  if (CURRENT->fault) return CURRENT->fault

// Contexts

static void on_segv(int number) {
  if (in_kernel) siglongjmp(*in_kernel, 1);
  signal(number, SIG_DFL);
}

CUresult cuInit(unsigned flags) {
  sigaction(SIGSEGV, &(struct sigaction){.sa_handler = on_segv, .sa_flags = SA_NODEFER}, NULL);
  initialized = true;
  return 0;
}

CUresult cuDeviceGetCount(int *count) { return *count = DEVICES, initialized ? 0 : NOT_INITIALIZED; }

CUresult cuDeviceGetUuid(unsigned char *uuid, CUdevice device) {
  memset(uuid, device, 16);
  return device < DEVICES ? 0 : INVALID_DEVICE;
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *out, CUdevice device) {
  *out = &primaries[device];
  (*out)->holds++;
  (*out)->active = true;
  return 0;
}

CUresult cuCtxDestroy_v2(CUcontext context) {
  context->active = context->faulted = false;
  context->fault = 0;
  return 0;
}

CUresult cuDevicePrimaryCtxReset_v2(CUdevice device) { return cuCtxDestroy_v2(&primaries[device]); }

CUresult cuDevicePrimaryCtxRelease_v2(CUdevice device) {
  return --primaries[device].holds ? 0 : cuDevicePrimaryCtxReset_v2(device);
}

CUresult cuDevicePrimaryCtxGetState(CUdevice device, unsigned *flags, int *active) {
  return *active = primaries[device].active, 0;
}

CUresult cuCtxCreate_v2(CUcontext *out, unsigned flags, CUdevice device) {
  *out = malloc(sizeof **out);
  **out = (struct CUctx_st){.device = device, .active = true};
  return cuCtxPushCurrent_v2(*out);
}

CUresult cuCtxSetCurrent(CUcontext context) { return CURRENT = context, 0; }
CUresult cuCtxGetCurrent(CUcontext *out) { return *out = CURRENT, 0; }
CUresult cuCtxPushCurrent_v2(CUcontext context) { return stack[++depth] = context, 0; }
CUresult cuCtxPopCurrent_v2(CUcontext *out) { return *out = stack[depth--], 0; }
CUresult cuCtxEnablePeerAccess(CUcontext peer, unsigned flags) { return 0; }
CUresult cuCtxDisablePeerAccess(CUcontext peer) { return 0; }

CUresult cuCtxGetDevice(CUdevice *out) {
  if (!CURRENT || !CURRENT->active) return INVALID_CONTEXT;
  return *out = CURRENT->device, 0;
}

// Streams, events and waiting

static CUresult wait_for_work(void) {
  NEEDS_CONTEXT;
  if (CURRENT->faulted) CURRENT->fault = CUDA_ERROR_ILLEGAL_ADDRESS;
  return CURRENT->fault;
}

CUresult cuCtxSynchronize(void) {
  if (captures) abort();  // It would ruin the capture.
  queued_in = NULL;
  device_waits++;
  all_waits++;
  return wait_for_work();
}

int standin_device_waits(void) { return device_waits; }

bool standin_has_queued(void) { return queued_in != NULL; }

static bool is_default(CUstream stream) { return (uintptr_t)stream <= (uintptr_t)CU_STREAM_PER_THREAD; }

CUresult cuStreamSynchronize(CUstream stream) {
  if (captures && capture_mode != CU_STREAM_CAPTURE_MODE_RELAXED) abort();
  if (!is_default(stream)) return CURRENT->fault;  // Kernels are taken to be still running on the default stream.
  all_waits++;
  return wait_for_work();
}

CUresult cuStreamCreate(CUstream *out, unsigned flags) {
  NEEDS_CONTEXT;
  *out = calloc(1, sizeof **out);
  return (*out)->context = CURRENT, 0;
}

CUresult cuStreamDestroy_v2(CUstream stream) {
  captures -= stream->capturing;
  free(stream);
  return 0;
}

CUresult cuStreamGetCtx(CUstream stream, CUcontext *out) {
  return *out = is_default(stream) ? CURRENT : stream->context, 0;
}
CUresult cuStreamIsCapturing(CUstream stream, int *status) {
  return *status = !is_default(stream) && stream->capturing, 0;
}
CUresult cuStreamBeginCapture_v2(CUstream stream, int mode) {
  captures++;
  return stream->capturing = true, 0;
}
CUresult cuStreamEndCapture(CUstream stream, void *graph) {
  captures--;
  return stream->capturing = false, 0;
}
CUresult cuGraphLaunch(void *graph, CUstream stream) { return 0; }

CUresult cuThreadExchangeStreamCaptureMode(int *mode) {
  const int old = capture_mode;
  capture_mode = *mode;
  return *mode = old, 0;
}

CUresult cuEventCreate(CUevent *out, unsigned flags) { return *out = calloc(1, sizeof **out), 0; }
CUresult cuEventDestroy_v2(CUevent event) { return free(event), 0; }
CUresult cuEventRecord(CUevent event, CUstream stream) { return event->recorded_at = all_waits, 0; }
CUresult cuEventSynchronize(word event) { return ((CUevent)event)->recorded_at = -1, 0; }
CUresult cuEventQuery(word event) { return ((CUevent)event)->recorded_at < all_waits ? 0 : CUDA_ERROR_NOT_READY; }

// Memory

size_t standin_bytes_in_use(CUdevice device) { return in_use[device]; }

static bool take(CUdevice device, size_t size) {
  if (size <= MEMORY && (in_use[device] += size) <= MEMORY) return true;
  if (size <= MEMORY) in_use[device] -= size;
  return false;
}

// Returns the block that holds the address, or else an empty one. The caller holds the lock.
static struct block *block_at(CUdeviceptr address) {
  struct block *empty = NULL;
  static int used;
  for (struct block *block = blocks; block < blocks + used; block++) {
    if (address - block->start < block->size) return block;
    if (!block->size) empty = block;
  }
  return empty ? empty : &blocks[used++];
}

static struct block swap_block(CUdeviceptr address, const struct block *with) {
  pthread_mutex_lock(&lock);
  const struct block old = *block_at(address);
  if (with) *block_at(address) = *with;
  pthread_mutex_unlock(&lock);
  return old;
}

int standin_access(CUdeviceptr address, CUdevice device) { return swap_block(address, NULL).access[device]; }

CUresult cuMemGetInfo_v2(size_t *available, size_t *total) {
  NEEDS_CONTEXT;
  return *total = MEMORY, *available = MEMORY - in_use[CURRENT->device], 0;
}

static CUresult allocate(CUdeviceptr *out, size_t size) {
  NEEDS_CONTEXT;
  if (!out || size == 0) return CUDA_ERROR_INVALID_VALUE;
  if (!take(CURRENT->device, size)) return CUDA_ERROR_OUT_OF_MEMORY;
  *out =
      (CUdeviceptr)mmap(NULL, size + PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  swap_block(*out, &(struct block){*out, size, CURRENT->device});
  return 0;
}

CUresult cuMemAlloc_v2(CUdeviceptr *out, size_t size) {
  return captures && capture_mode != CU_STREAM_CAPTURE_MODE_RELAXED ? CAPTURE_UNSUPPORTED : allocate(out, size);
}

CUresult cuMemAllocPitch_v2(CUdeviceptr *out, size_t *pitch, size_t width, size_t height, unsigned element) {
  if (element != 4 && element != 8 && element != 16) return CUDA_ERROR_INVALID_VALUE;
  *pitch = (width + 511) / 512 * 512;
  return allocate(out, *pitch * height);
}

CUresult cuMemAllocManaged(CUdeviceptr *out, size_t size, unsigned flags) { return allocate(out, size); }
CUresult cuMemAllocHost_v2(void **out, size_t size) { return *out = malloc(size), 0; }
CUresult cuMemAllocAsync(CUdeviceptr *out, size_t size, CUstream stream) { return allocate(out, size); }
CUresult cuMemAllocFromPoolAsync(CUdeviceptr *out, size_t size, CUmemoryPool pool, CUstream stream) {
  return allocate(out, size);
}

CUresult cuMemFree_v2(CUdeviceptr address) {
  const struct block block = swap_block(address, NULL);
  if (!address) return 0;
  if (block.start != address || block.mapped) return CUDA_ERROR_INVALID_VALUE;
  swap_block(address, &(struct block){0});
  in_use[block.device] -= block.size;
  return 0;
}

CUresult cuMemFreeAsync(CUdeviceptr address, CUstream stream) { return cuMemFree_v2(address); }
CUresult cuDeviceGetDefaultMemPool(CUmemoryPool *out, CUdevice device) {
  return device < DEVICES ? (*out = &default_pools[device], 0) : INVALID_DEVICE;
}
CUresult cuDeviceGetMemPool(CUmemoryPool *out, CUdevice device) { return cuDeviceGetDefaultMemPool(out, device); }
CUresult cuMemPoolCreate(CUmemoryPool *out, const CUmemPoolProps *kind) { return *out = malloc(sizeof **out), 0; }
CUresult cuMemPoolDestroy(CUmemoryPool pool) { return free(pool), 0; }
CUresult cuMemPoolSetAccess(CUmemoryPool pool, const CUmemAccessDesc *access, size_t count) { return 0; }
CUresult cuMemGetAllocationGranularity(size_t *out, const CUmemAllocationProp *kind, int option) {
  return *out = PAGE, 0;
}

CUresult cuMemAddressReserve(CUdeviceptr *out, size_t size, size_t alignment, CUdeviceptr hint,
                             unsigned long long flags) {
  void *start = mmap(NULL, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  return *out = (CUdeviceptr)start, start == MAP_FAILED ? CUDA_ERROR_OUT_OF_MEMORY : 0;
}

CUresult cuMemAddressFree(CUdeviceptr start, size_t size) { return munmap((void *)start, size); }

// A handle is its device's number. The memory is counted from here until it is unmapped.
CUresult cuMemCreate(CUmemGenericAllocationHandle *out, size_t size, const CUmemAllocationProp *kind,
                     unsigned long long flags) {
  *out = kind->location.id;
  return take(kind->location.id, size) ? 0 : CUDA_ERROR_OUT_OF_MEMORY;
}

CUresult cuMemRelease(CUmemGenericAllocationHandle memory) { return 0; }

CUresult cuMemMap(CUdeviceptr start, size_t size, size_t offset, CUmemGenericAllocationHandle memory,
                  unsigned long long flags) {
  swap_block(start, &(struct block){start, size, (CUdevice)memory, .mapped = true});
  return 0;
}

CUresult cuMemSetAccess(CUdeviceptr start, size_t size, const CUmemAccessDesc *access, size_t count) {
  struct block block = swap_block(start, NULL);
  block.access[access->location.id] = access->flags;
  swap_block(start, &block);
  return mprotect((void *)start, size, PROT_READ | PROT_WRITE);
}

CUresult cuMemUnmap(CUdeviceptr start, size_t size) {
  if (queued_in) abort();
  in_use[swap_block(start, &(struct block){0}).device] -= size;
  return madvise((void *)start, size, MADV_DONTNEED) || mprotect((void *)start, size, PROT_NONE);
}

CUresult cuMemGetAddressRange_v2(CUdeviceptr *start, size_t *size, CUdeviceptr address) {
  const struct block block = swap_block(address, NULL);
  return *start = block.start, *size = block.size, block.size ? 0 : CUDA_ERROR_NOT_FOUND;
}

CUresult cuPointerGetAttribute(void *value, int attribute, CUdeviceptr address) {
  const struct block block = swap_block(address, NULL);
  if (attribute == CU_POINTER_ATTRIBUTE_CONTEXT) *(CUcontext *)value = block.mapped ? NULL : CURRENT;
  if (attribute == CU_POINTER_ATTRIBUTE_RANGE_START_ADDR) *(CUdeviceptr *)value = block.start;
  if (attribute == CU_POINTER_ATTRIBUTE_RANGE_SIZE) *(size_t *)value = block.size;
  return block.size ? 0 : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuPointerGetAttributes(unsigned count, int *attributes, void **values, CUdeviceptr address) {
  for (unsigned i = 0; i < count; i++) cuPointerGetAttribute(values[i], attributes[i], address);
  return 0;
}

CUresult cuIpcGetMemHandle(void *out, CUdeviceptr address) { return swap_block(address, NULL).mapped; }

// Work

CUresult cuMemsetD8Async(word start, word byte, word size, word stream) {
  NEEDS_CONTEXT;
  return memset((void *)start, (unsigned char)byte, size), 0;
}

CUresult cuMemcpyDtoHAsync_v2(word to, word from, word size, word stream) {
  NEEDS_CONTEXT;
  return memcpy((void *)to, (void *)from, size), 0;
}

CUresult cuMemcpyDtoH_v2(word to, word from, word size) {
  return wait_for_work(), cuMemcpyDtoHAsync_v2(to, from, size, 0);
}
CUresult cuMemcpyDtoH_v2_ptds(word to, word from, word size) { return cuMemcpyDtoH_v2(to, from, size); }

// A host sanitizer has no say in what the GPU does.
#define KERNEL __attribute__((no_sanitize("address", "thread"))) static void
KERNEL read_byte(volatile char *address) { (void)*address; }
KERNEL write_byte(volatile char *address) { *address = 1; }
KERNEL self_test(volatile char *address) { *(volatile int *)(address + SELF_TEST_OFFSET) = 1; }

KERNEL fill_byte(char *start, int64_t size, int64_t offset, char pattern, int64_t *damage) {
  start[offset] = offset >= 0 && offset < size ? (char)0xFF : pattern;
}

KERNEL check_byte(char *start, int64_t size, int64_t offset, char pattern, int64_t *damage) {
  if ((offset < 0 || offset >= size) && start[offset] != pattern) damage[0] = size, damage[1] = offset;
}

static void run_for_guard(CUfunction kernel, int64_t **parameters) {
  const int64_t size = *parameters[1];
  for (int64_t offset = -*parameters[2]; offset < size + *parameters[3]; offset++) {
    kernel->run_for_guard((char *)*parameters[0], size, offset, (char)*parameters[4], (int64_t *)*parameters[5]);
  }
}

CUresult cuModuleLoadData(word out, word image) { return *(void **)out = blocks, 0; }

CUresult cuModuleGetFunction(CUfunction *out, void *module, const char *name) {
  static struct CUfunc_st kernels[] = {{"read", read_byte},
                                       {"write", write_byte},
                                       {"cordon_canary", self_test},
                                       {"cordon_guard_fill", NULL, fill_byte},
                                       {"cordon_guard_check", NULL, check_byte},
                                       {0}};
  for (*out = kernels; (*out)->name; ++*out) {
    if (strcmp((*out)->name, name) == 0) return 0;
  }
  return CUDA_ERROR_NOT_FOUND;
}

CUresult cuFuncGetName(const char **out, CUfunction kernel) {
  NEEDS_CONTEXT;
  return *out = kernel->name, 0;
}

CUresult cuLaunchKernel(WORDS_11) {
  NEEDS_CONTEXT;
  if ((unsigned)a5 > 1024) return CUDA_ERROR_INVALID_VALUE;
  CUstream stream = a9 ? (CUstream)a9 : CU_STREAM_LEGACY;
  CUstream queued = queued_in;
  if (queued && queued != stream) abort();
  if (((CUfunction)a1)->run_for_guard) {
    queued_in = stream;
    run_for_guard((CUfunction)a1, (int64_t **)a10);
    return 0;
  }
  sigjmp_buf escape;
  in_kernel = &escape;
  if (sigsetjmp(escape, 1) == 0) {
    ((CUfunction)a1)->run(**(char ***)a10);
  } else {
    CURRENT->faulted = true;
  }
  in_kernel = NULL;
  return 0;
}

CUresult cuLaunchKernel_ptsz(WORDS_11) { return cuLaunchKernel(PASS_11); }

// Looking functions up

// What cuMemAlloc might be in a later release.
static CUresult allocate_in_future(void) { return CUDA_ERROR_NOT_READY; }

// cuMemFree by another address than its symbol's.
static CUresult free_by_alias(CUdeviceptr address) { return cuMemFree_v2(address); }

CUresult cuGetProcAddress(const char *name, void **found, int version, uint64_t flags) {
  static const struct {
    const char *name;
    function legacy, per_thread;
  } offered[] = {
      {"cuGetProcAddress", (function)cuGetProcAddress_v2},
      {"cuMemAlloc", (function)cuMemAlloc_v2},
      {"cuMemFree", (function)free_by_alias},
      {"cuLaunchKernel", (function)cuLaunchKernel, (function)cuLaunchKernel_ptsz},
      {"cuMemcpyDtoH", (function)cuMemcpyDtoH_v2, (function)cuMemcpyDtoH_v2_ptds},
  };
  if (version >= 99000 && strcmp(name, "cuMemAlloc") == 0) return *found = (void *)allocate_in_future, 0;
  for (size_t i = 0; i < sizeof offered / sizeof *offered; i++) {
    const bool twin = flags == CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM && offered[i].per_thread;
    if (strcmp(name, offered[i].name) == 0)
      return *found = (void *)(twin ? offered[i].per_thread : offered[i].legacy), 0;
  }
  return CUDA_ERROR_NOT_FOUND;
}

CUresult cuGetProcAddress_v2(const char *name, void **found, int version, uint64_t flags, int *status) {
  return cuGetProcAddress(name, found, version, flags);
}

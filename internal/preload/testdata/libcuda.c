// A stand-in for the CUDA driver, for tests on a machine with no GPU:
//
//   cc -shared -fPIC -pthread -Wl,-Bsymbolic,-soname,libcuda.so.1 libcuda.c -o libcuda.so.1
//
// Device memory is host pages, so an access to an unmapped address really faults. As on a GPU, the launch succeeds,
// and the next wait and every call after it return error 700. As with the real driver, a small overrun of its own
// allocations goes unnoticed.
//
// It has two devices of 1 GiB. Work is done at once, but the stand-in aborts where a GPU might have gone wrong: if a
// kernel or copy uses memory whose fill in another stream it has not waited for, or if a call waits for a stream that
// the test holds. Its variables are NO_VMM, for a driver that can't map memory, and ADDRESS_GIB, a limit on
// reservations.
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
enum { INVALID_DEVICE = 101, INVALID_CONTEXT = 201, NOT_SUPPORTED = 801 };
enum { CAPTURE_UNSUPPORTED = 900, CAPTURE_INVALIDATED = 901 };

struct CUstream_st {
  CUcontext context;
  bool capturing;
  bool non_blocking;  // only the guard makes such a stream
  atomic_bool held;
  atomic_long fills_awaited;
};

struct CUctx_st {
  CUdevice device;
  atomic_int holds, fault, coming_fault;
  atomic_bool active;
  struct CUstream_st default_stream;
};

struct CUevent_st {
  long fills;
};

struct CUmemPoolHandle_st {
  _Atomic uint64_t used;
};

// Memory that is allocated or mapped.
struct block {
  CUdeviceptr start;
  size_t size;
  CUdevice device;
  bool mapped;
  int access[DEVICES];
  CUmemoryPool pool;
  long fill;  // the number of its latest fill in a non-blocking stream
};

static atomic_bool initialized;
static struct CUctx_st primaries[DEVICES] = {{.device = 0}, {.device = 1}};
static struct CUmemPoolHandle_st default_pools[DEVICES];
static atomic_size_t in_use[DEVICES];
static atomic_size_t reserved;
static atomic_int captures, device_waits, held_streams;
static atomic_bool capture_ruined;
static atomic_long fills, fills_ended;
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

CUresult cuDeviceGetCount(int *count) { return *count = DEVICES, initialized ? 0 : CUDA_ERROR_NOT_INITIALIZED; }

CUresult cuDeviceGetUuid(unsigned char *uuid, CUdevice device) {
  memset(uuid, device, 16);
  return device < DEVICES ? 0 : INVALID_DEVICE;
}

CUresult cuDeviceGetAttribute(int *out, int attribute, CUdevice device) {
  return *out = attribute == CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN ? 1024 : 1, 0;
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *out, CUdevice device) {
  *out = &primaries[device];
  (*out)->holds++;
  (*out)->active = true;
  return 0;
}

CUresult cuCtxDestroy_v2(CUcontext context) {
  context->active = false;
  context->fault = context->coming_fault = captures = 0;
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
  *out = calloc(1, sizeof **out);
  (*out)->device = device;
  (*out)->active = true;
  return cuCtxPushCurrent_v2(*out);
}

CUresult cuCtxSetCurrent(CUcontext context) { return CURRENT = context, 0; }
CUresult cuCtxGetCurrent(CUcontext *out) { return *out = CURRENT, initialized ? 0 : CUDA_ERROR_NOT_INITIALIZED; }
CUresult cuCtxPushCurrent_v2(CUcontext context) { return stack[++depth] = context, 0; }
CUresult cuCtxPopCurrent_v2(CUcontext *out) { return *out = stack[depth--], 0; }
CUresult cuCtxEnablePeerAccess(CUcontext peer, unsigned flags) { return 0; }
CUresult cuCtxDisablePeerAccess(CUcontext peer) { return 0; }

CUresult cuCtxGetDevice(CUdevice *out) {
  if (!CURRENT || !CURRENT->active) return INVALID_CONTEXT;
  return *out = CURRENT->device, 0;
}

// Streams, events and waiting

static bool is_default(CUstream stream) { return (uintptr_t)stream <= (uintptr_t)CU_STREAM_PER_THREAD; }

static CUstream named(CUstream stream) { return is_default(stream) ? &CURRENT->default_stream : stream; }

void standin_hold(CUstream stream, bool held) {
  named(stream)->held = held;
  held_streams += held ? 1 : -1;
}

// With one connection to the device, a wait for any stream is a wait for all.
static void may_wait_for_device(void) {
  if (held_streams) abort();
}

static bool refused_in_capture(void) {
  const bool refused = captures && capture_mode != CU_STREAM_CAPTURE_MODE_RELAXED;
  if (refused) capture_ruined = true;
  return refused;
}

// Just enough for the self-test of missing waits: a byte that is cleared behind a wait for a value is late.
static bool awaits_value;
static char *late_byte;

CUresult cuMemHostGetDevicePointer_v2(CUdeviceptr *out, void *host, unsigned flags) { return *out = (word)host, 0; }
CUresult cuStreamWriteValue32_v2(WORDS_4) { return 0; }
CUresult cuStreamWaitValue32_v2(WORDS_4) { return awaits_value = true, 0; }

static CUresult wait_for_work(void) {
  NEEDS_CONTEXT;
  if (late_byte) *late_byte = 0, late_byte = NULL;
  return CURRENT->fault = CURRENT->coming_fault;
}

CUresult cuCtxSynchronize(void) {
  if (captures) abort();  // It would ruin the capture.
  may_wait_for_device();
  fills_ended = fills;
  device_waits++;
  return wait_for_work();
}

int standin_device_waits(void) { return device_waits; }

CUresult cuStreamSynchronize(CUstream stream) {
  if (refused_in_capture() || named(stream)->held) abort();
  if (is_default(stream)) return wait_for_work();  // Kernels are taken to be still running on the default stream.
  if (stream->non_blocking) may_wait_for_device(), fills_ended = fills;
  return stream->context->fault;
}

CUresult cuStreamQuery(CUstream stream) {
  if (refused_in_capture() || named(stream)->capturing) abort();
  CUcontext context = is_default(stream) ? CURRENT : stream->context;
  if (context->fault) return context->fault;
  return named(stream)->held || context->coming_fault ? CUDA_ERROR_NOT_READY : 0;
}

CUresult cuStreamCreate(CUstream *out, unsigned flags) {
  NEEDS_CONTEXT;
  *out = calloc(1, sizeof **out);
  (*out)->non_blocking = flags == CU_STREAM_NON_BLOCKING;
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
  return stream->capturing = false, atomic_exchange(&capture_ruined, false) ? CAPTURE_INVALIDATED : 0;
}
CUresult cuGraphLaunch(void *graph, CUstream stream) { return 0; }

CUresult cuThreadExchangeStreamCaptureMode(int *mode) {
  const int old = capture_mode;
  capture_mode = *mode;
  return *mode = old, 0;
}

CUresult cuEventCreate(CUevent *out, unsigned flags) { return *out = calloc(1, sizeof **out), 0; }
CUresult cuEventQuery(CUevent event) { return event->fills <= fills_ended ? 0 : CUDA_ERROR_NOT_READY; }

CUresult cuEventRecord(CUevent event, CUstream stream) {
  if (!named(stream)->non_blocking) abort();  // A wait for it would tie another stream to this one.
  return event->fills = fills, 0;
}

CUresult cuStreamWaitEvent(CUstream stream, CUevent event, unsigned flags) {
  if (named(stream)->capturing) abort();
  if (event->fills > named(stream)->fills_awaited) named(stream)->fills_awaited = event->fills;
  return 0;
}

#include "libcuda_memory.h"
#include "libcuda_work.h"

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

CUresult standin_private_function(CUfunction *out, const char *name) { return cuModuleGetFunction(out, NULL, name); }

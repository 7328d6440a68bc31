// The hooks that free. Either kind of free may be given either kind of allocation.
#include "delays.h"
#include "hooks.h"
#include "lock.h"
#include "process.h"
#include "work.h"

// What a free has to know before it begins.
struct target {
  enum { NOT_OURS, INVALID, LIVE } state;
  bool stream_ordered;
  uint64_t users;       // the devices that can reach it
  CUstream own_stream;  // of the guard, in the context of the free
};

// Returns the slot of the live allocation that starts at the address, or NULL. The caller holds the lock.
static struct slot *live_slot(CUdeviceptr address) {
  struct slot *slot = slots_find(&process_heap()->slots, address);
  return slot && !slot->freed && slot->allocation.start == address ? slot : NULL;
}

static struct target find_target(CUdeviceptr address, CUstream stream) {
  lock();
  const struct slots *slots = &process_heap()->slots;
  const struct slot *slot = live_slot(address);
  struct target target = {.state = slots_find(slots, address) ? INVALID : NOT_OURS};
  if (slot) {
    const struct context *context = process_context(stream);
    target = (struct target){LIVE, slot->allocation.pool != NULL, slots_users(slots, slot->mapping.device),
                             context ? context->stream : NULL};
  }
  unlock();
  return target;
}

static void swap_capture_mode(int *mode) { REAL(cuThreadExchangeStreamCaptureMode)(mode); }

// Whether the driver refuses a free during a capture, and ruins the graph for it, depends on modes, threads and
// streams. So it is given the same free of a byte that it has allocated in the same way.
static CUresult judge_during_capture(struct target target, CUstream stream) {
  CUdeviceptr byte = 0;
  int mode = CU_STREAM_CAPTURE_MODE_RELAXED;
  swap_capture_mode(&mode);
  const bool from_pool = target.stream_ordered && target.own_stream;
  CUresult result = from_pool ? REAL(cuMemAllocAsync)(&byte, 1, target.own_stream) : REAL(cuMemAlloc_v2)(&byte, 1);
  swap_capture_mode(&mode);
  if (result != CUDA_SUCCESS) return result;
  result = stream ? REAL(cuMemFreeAsync)(byte, stream) : REAL(cuMemFree_v2)(byte);
  if (result != CUDA_SUCCESS && target.own_stream) {
    swap_capture_mode(&mode);
    REAL(cuMemFreeAsync)(byte, target.own_stream);
    swap_capture_mode(&mode);
  }
  return result;
}

// Frees in the order of a stream, or else at once if the GPU has been waited for, or else when it has caught up.
static CUresult finish(CUdeviceptr address, const struct stream *stream, bool waited) {
  CUresult result = CUDA_ERROR_INVALID_VALUE;
  lock();
  struct slot *slot = live_slot(address);  // Another thread may have freed it as well, or ended its context.
  if (slot) {
    result = slot->context ? context_fault(slot->context) : CUDA_SUCCESS;
    if (stream) {
      heap_free_in(process_heap(), slot, stream);
    } else if (waited) {
      heap_free(process_heap(), slot);
    } else {
      heap_free_later(process_heap(), slot);
    }
  }
  unlock();
  return result;
}

static bool is_idle(void) {
  lock();
  const bool idle = streams_idle();
  unlock();
  return idle;
}

// The driver's own free waits for the device, and returns its fault. With no work since the last wait, there would be
// only the guard's fills to wait for.
static CUresult free_after_waiting(CUdeviceptr address, struct target target) {
  const CUresult waited = is_idle() ? CUDA_SUCCESS : record_result(process_wait(target.users));
  const CUresult result = finish(address, NULL, true);
  return waited == CUDA_SUCCESS ? result : waited;
}

static CUresult free_during_capture(CUdeviceptr address, struct target target, CUstream stream) {
  const CUresult result = judge_during_capture(target, stream);
  return result == CUDA_SUCCESS ? finish(address, NULL, false) : result;
}

static CUresult free_unguarded(CUdeviceptr address) {
  delays_begin_wait();
  const CUresult result = REAL(cuMemFree_v2)(address);
  delays_end();
  return record_result(result);
}

CUresult cuMemFree_v2(CUdeviceptr address) {
  const struct target target = find_target(address, NULL);
  if (target.state == NOT_OURS) return free_unguarded(address);
  if (target.state == INVALID) return CUDA_ERROR_INVALID_VALUE;
  CUresult result = CUDA_SUCCESS;
  hold_off_captures();
  if (capturing()) {
    result = free_during_capture(address, target, NULL);
  } else if (target.stream_ordered) {
    result = finish(address, NULL, false);  // For a pool's memory the driver does not wait.
  } else {
    result = free_after_waiting(address, target);
  }
  allow_captures();
  return record_result(result);
}

static CUresult free_async(cuMemFreeAsync_type *real, CUdeviceptr address, CUstream handle) {
  const struct target target = find_target(address, handle);
  if (target.state == NOT_OURS) return record_result(real(address, handle));
  if (target.state == INVALID) return CUDA_ERROR_INVALID_VALUE;
  // The stream may be waiting for work that the guard has not seen, so the free counts as work.
  struct stream *stream = work_begin(handle, NULL);
  const CUresult result = capturing() ? free_during_capture(address, target, handle) : finish(address, stream, false);
  work_end(stream);
  return record_result(result);
}

DEFINE_TWINS(cuMemFreeAsync, (CUdeviceptr address, CUstream stream), free_async(real, address, STREAM(stream)))

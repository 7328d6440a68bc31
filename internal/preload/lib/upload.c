#include "upload.h"

// The driver takes this much without waiting for the stream.
enum { LAST_PART_BYTES = 1 << 20 };

struct memory {
  unsigned type;  // 0 for pageable memory
  unsigned managed, copies_wait;
  CUdeviceptr start;
  size_t size;
};

static bool look_up(CUdeviceptr address, struct memory *memory) {
  *memory = (struct memory){0};
  int attributes[] = {CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_IS_MANAGED,
                      CU_POINTER_ATTRIBUTE_SYNC_MEMOPS, CU_POINTER_ATTRIBUTE_RANGE_START_ADDR,
                      CU_POINTER_ATTRIBUTE_RANGE_SIZE};
  void *values[] = {&memory->type, &memory->managed, &memory->copies_wait, &memory->start, &memory->size};
  return REAL(cuPointerGetAttributes)(sizeof values / sizeof *values, attributes, values, address) == CUDA_SUCCESS;
}

// A program can ask that every copy in a context has arrived when its call returns.
static bool all_copies_wait(void) {
  unsigned flags = 0;
  REAL(cuCtxGetFlags)(&flags);
  return flags & CU_CTX_SYNC_MEMOPS;
}

bool upload_of(enum call call, const word *arguments, struct upload *upload) {
  const bool waits = call == CALL_cuMemcpy || call == CALL_cuMemcpy_ptds || call == CALL_cuMemcpyHtoD_v2 ||
                     call == CALL_cuMemcpyHtoD_v2_ptds;
  const bool asynchronous = call == CALL_cuMemcpyAsync || call == CALL_cuMemcpyAsync_ptsz ||
                            call == CALL_cuMemcpyHtoDAsync_v2 || call == CALL_cuMemcpyHtoDAsync_v2_ptsz;
  if (!waits && !asynchronous) return false;
  *upload = (struct upload){arguments[0], arguments[1], arguments[2], waits};
  struct memory to;
  struct memory from;
  if (!look_up(upload->to, &to) || !look_up(upload->from, &from)) return false;
  const bool may_arrive_late = from.type == 0 && to.type == CU_MEMORYTYPE_DEVICE && !to.managed && !to.copies_wait;
  return may_arrive_late && upload->size <= to.start + to.size - upload->to && !all_copies_wait();
}

bool upload_begin(struct upload *upload, CUstream stream) {
  struct upload first = *upload;
  first.size = upload->size > LAST_PART_BYTES ? upload->size - LAST_PART_BYTES : 0;
  upload->to += first.size;
  upload->from += first.size;
  upload->size -= first.size;
  if (first.size > 0 && !upload_end(&first, stream)) return false;
  return !upload->waits || REAL(cuStreamSynchronize)(stream) == CUDA_SUCCESS;
}

bool upload_end(const struct upload *upload, CUstream stream) {
  return REAL(cuMemcpyHtoDAsync_v2)(upload->to, upload->from, upload->size, (word)stream) == CUDA_SUCCESS;
}

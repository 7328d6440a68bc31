#include "kernels.h"

#include "driver.h"
#include "record.h"

enum { THREADS = 256 };

// clang-format off
static const char source[] =
    ".version 7.0\n.target sm_52\n.address_size 64\n"
    ".visible .global .align 16 .u64 cordon_guard_damage[2];\n"
    ".extern .shared .align 16 .b8 all_shared[];\n"

    // Each thread looks at one byte of padding.
    ".visible .entry cordon_guard_check(.param .u64 start, .param .u64 size, .param .u64 before, .param .u64 after,\n"
    "    .param .u64 pattern) {\n"
    "  .reg .u64 %start, %size, %before, %after, %pattern, %offset, %end, %byte, %address;\n"
    "  .reg .u32 %block, %width, %thread;\n"
    "  .reg .pred %p;\n"
    "  ld.param.u64 %start, [start]; ld.param.u64 %size, [size]; ld.param.u64 %before, [before];\n"
    "  ld.param.u64 %after, [after]; ld.param.u64 %pattern, [pattern];\n"
    "  mov.u32 %block, %ctaid.x; mov.u32 %width, %ntid.x; mov.u32 %thread, %tid.x;\n"
    "  mad.lo.u32 %thread, %block, %width, %thread;\n"
    "  cvt.u64.u32 %offset, %thread; sub.s64 %offset, %offset, %before;\n"
    "  setp.ge.s64 %p, %offset, 0; @%p add.s64 %offset, %offset, %size;  // step over the allocation itself\n"
    "  add.s64 %end, %size, %after; setp.ge.s64 %p, %offset, %end; @%p ret;\n"
    "  add.s64 %address, %start, %offset; ld.global.u8 %byte, [%address];\n"
    "  setp.ne.u64 %p, %byte, %pattern; @%p st.global.v2.u64 [cordon_guard_damage], {%size, %offset};\n"
    "  ret; }\n"

    // The threads of a block stride over its shared memory, 8 bytes each at a time.
    ".visible .entry cordon_guard_fill_shared() {\n"
    "  .reg .u32 %base, %end, %at, %stride;\n"
    "  .reg .pred %more;\n"
    "  mov.u32 %base, all_shared; mov.u32 %end, %dynamic_smem_size; add.u32 %end, %end, %base;\n"
    "  mov.u32 %at, %tid.x; mad.lo.u32 %at, %at, 8, %base;\n"
    "  mov.u32 %stride, %ntid.x; mul.lo.u32 %stride, %stride, 8;\n"
    "next:\n"
    "  st.volatile.shared.s64 [%at], -1;\n"
    "  add.u32 %at, %at, %stride; setp.lt.u32 %more, %at, %end; @%more bra next;\n"
    "  ret; }\n";
// clang-format on

static bool load(struct kernels *kernels, CUdevice device) {
  void *module = NULL;
  size_t size = 0;
  int *shared = &kernels->shared_bytes;
  if (REAL(cuModuleLoadData)((word)&module, (word)source)) return false;
  if (REAL(cuModuleGetFunction)(&kernels->check, module, "cordon_guard_check")) return false;
  if (REAL(cuModuleGetFunction)(&kernels->fill_shared, module, "cordon_guard_fill_shared")) return false;
  if (REAL(cuModuleGetGlobal_v2)((word)&kernels->damage, (word)&size, (word)module, (word) "cordon_guard_damage"))
    return false;
  if (REAL(cuDeviceGetAttribute)(&kernels->multiprocessors, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, device))
    return false;
  if (REAL(cuDeviceGetAttribute)(shared, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, device)) return false;
  return !REAL(cuFuncSetAttribute)(kernels->fill_shared, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, *shared);
}

void kernels_load(struct kernels *kernels, CUdevice device) {
  kernels->state = load(kernels, device) ? KERNELS_LOADED : KERNELS_UNAVAILABLE;
}

static bool launch(CUfunction kernel, size_t blocks, int shared_bytes, CUstream stream, void **parameters) {
  return REAL(cuLaunchKernel)((word)kernel, blocks, 1, 1, THREADS, 1, 1, shared_bytes, (word)stream, (word)parameters,
                              0) == CUDA_SUCCESS;
}

bool kernels_check(struct kernels *kernels, struct layout layout, CUstream stream) {
  if (kernels->state != KERNELS_LOADED) return false;
  void *parameters[] = {&layout.start, &layout.size, &layout.before, &layout.after, &layout.pattern};
  kernels->checked = true;
  return launch(kernels->check, ((layout.before + layout.after) / THREADS) + 1, 0, stream, parameters);
}

void kernels_collect(struct kernels *kernels, CUstream stream) {
  if (!kernels->checked) return;
  kernels->checked = false;
  struct {
    uint64_t size;  // 0 if there is no damage
    int64_t offset;
  } found = {0};
  CUresult result = REAL(cuMemcpyDtoHAsync_v2)((word)&found, kernels->damage, sizeof found, (word)stream);
  if (result == CUDA_SUCCESS) result = REAL(cuStreamSynchronize)(stream);
  if (record_unchecked(result, NULL) != CUDA_SUCCESS || found.size == 0) return;
  record_damage(found.size, found.offset, NULL);
  REAL(cuMemsetD8Async)(kernels->damage, 0, sizeof found, (word)stream);
}

// A block that takes all of a multiprocessor's shared memory has it to itself, so the first blocks go to one each.
bool kernels_fill_shared(const struct kernels *kernels, CUstream stream) {
  if (kernels->state != KERNELS_LOADED) return false;
  return launch(kernels->fill_shared, 2 * (size_t)kernels->multiprocessors, kernels->shared_bytes, stream, NULL);
}

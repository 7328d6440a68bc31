// The part of libcuda.c that copies, fills and launches. A block of over 1,024 threads is refused.

static void uses(CUdeviceptr address, CUstream stream) {
  const long fill = swap_block(address, NULL).fill;
  if (!named(stream)->non_blocking && fill > fills_ended && fill > named(stream)->fills_awaited) abort();
}

static atomic_int sets;

int standin_sets(void) { return sets; }

CUresult cuMemsetD8Async(word start, word byte, word size, word stream) {
  NEEDS_CONTEXT;
  if (awaits_value && size == 1 && byte == 0) return late_byte = (char *)start, 0;
  uses(start, (CUstream)stream);
  sets++;
  pthread_mutex_lock(&lock);
  if (named((CUstream)stream)->non_blocking) block_at(start)->fill = ++fills;
  pthread_mutex_unlock(&lock);
  return memset((void *)start, (unsigned char)byte, size), 0;
}

CUresult cuMemcpyDtoHAsync_v2(word to, word from, word size, word stream) {
  NEEDS_CONTEXT;
  uses(from, (CUstream)stream);
  may_wait_for_device();
  return memcpy((void *)to, (void *)from, size), 0;
}

CUresult cuMemcpyDtoH_v2(word to, word from, word size) {
  return wait_for_work(), cuMemcpyDtoHAsync_v2(to, from, size, 0);
}
CUresult cuMemcpyDtoH_v2_ptds(word to, word from, word size) { return cuMemcpyDtoH_v2(to, from, size); }

// These take anything, as the driver takes whatever lies in a mapping.
CUresult cuMemcpy2D_v2(WORDS_1) { return 0; }
CUresult cuMemcpy3D_v2(WORDS_1) { return 0; }
CUresult cuMemcpyDtoA_v2(WORDS_4) { return 0; }
CUresult cuMemcpyBatchAsync_v2(WORDS_8) { return 0; }
CUresult cuMemcpy3DBatchAsync_v2(WORDS_4) { return 0; }
CUresult cuMemsetD2D16_v2(WORDS_5) { return 0; }
CUresult cuGraphAddMemsetNode(WORDS_6) { return 0; }
CUresult cuGraphAddNode_v2(WORDS_6) { return 0; }
CUresult cuGraphAddMemAllocNode(WORDS_5) { return 0; }

static _Atomic char shared_memory;
static int64_t damage[2];

// A host sanitizer has no say in what the GPU does. A kernel's first parameter is an address.
#define KERNEL(name) __attribute__((no_sanitize("address", "thread"))) static void name(int64_t **parameters)
#define ADDRESS ((volatile char *)*parameters[0])

KERNEL(read_byte) { (void)*ADDRESS; }
KERNEL(write_byte) { *ADDRESS = 1; }
KERNEL(self_test) { *(volatile int *)(ADDRESS + SELF_TEST_OFFSET) = 1; }
KERNEL(end_with) { CURRENT->coming_fault = (int)*parameters[0]; }
KERNEL(show_shared) { *ADDRESS = atomic_exchange(&shared_memory, 0); }
KERNEL(until_zeroed) {
  for (*ADDRESS = 1; *ADDRESS;) usleep(1000);
}
KERNEL(fill_shared) { shared_memory = (char)0xFF; }

KERNEL(check_padding) {
  const int64_t size = *parameters[1];
  for (int64_t offset = -*parameters[2]; offset < size + *parameters[3]; offset++) {
    if (offset == 0) offset = size;
    if (offset < size + *parameters[3] && ADDRESS[offset] != (char)*parameters[4]) damage[0] = size, damage[1] = offset;
  }
}

// Every module has these.
static struct CUfunc_st {
  const char *name;
  void (*run)(int64_t **parameters);
  int shared_bytes;
} kernels[] = {{"read", read_byte},
               {"write", write_byte},
               {"end_with", end_with},
               {"until_zeroed", until_zeroed},
               {"show_static_shared", show_shared, 64},
               {"show_dynamic_shared", show_shared},
               {"cordon_canary", self_test},
               {"cordon_guard_check", check_padding},
               {"cordon_guard_fill_shared", fill_shared},
               {0}};

CUresult cuModuleLoadData(word out, word image) { return may_wait_for_device(), *(void **)out = blocks, 0; }
CUresult cuModuleGetGlobal_v2(word out, word size, word module, word name) { return *(void **)out = damage, 0; }

CUresult cuModuleGetFunction(CUfunction *out, void *module, const char *name) {
  for (*out = kernels; (*out)->name; ++*out) {
    if (strcmp((*out)->name, name) == 0) return 0;
  }
  return CUDA_ERROR_NOT_FOUND;
}

CUresult cuLibraryLoadData(WORDS_8) { return *(void **)a1 = damage, 0; }
CUresult cuLibraryGetKernel(CUfunction *out, void *library, const char *name) {
  const CUresult result = cuModuleGetFunction(out, library, name);
  return *out = (CUfunction)((char *)*out + 1), result;  // a handle of another kind
}
CUresult cuKernelGetFunction(CUfunction *out, CUfunction kernel) { return *out = (CUfunction)((char *)kernel - 1), 0; }
CUresult cuGraphAddKernelNode_v2(WORDS_5) { return 0; }

CUresult cuFuncGetParamInfo(CUfunction kernel, size_t index, size_t *offset, size_t *size) {
  return *offset = 0, *size = sizeof(CUdeviceptr), index == 0 ? 0 : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuFuncGetAttribute(int *out, int attribute, CUfunction kernel) { return *out = kernel->shared_bytes, 0; }
CUresult cuFuncSetAttribute(CUfunction kernel, int attribute, int value) { return 0; }

CUresult cuFuncGetName(const char **out, CUfunction kernel) {
  NEEDS_CONTEXT;
  return *out = kernel->name, 0;
}

static CUresult launch(CUfunction kernel, unsigned threads, CUstream stream, int64_t **parameters) {
  NEEDS_CONTEXT;
  if (threads > 1024) return CUDA_ERROR_INVALID_VALUE;
  if (parameters && !named(stream)->capturing) uses(*parameters[0], stream);
  sigjmp_buf escape;
  in_kernel = &escape;
  if (sigsetjmp(escape, 1) == 0) {
    kernel->run(parameters);
  } else {
    CURRENT->coming_fault = CUDA_ERROR_ILLEGAL_ADDRESS;
  }
  in_kernel = NULL;
  return 0;
}

// A thread needs no context of its own to launch in a stream that has one.
CUresult cuLaunchKernel(WORDS_11) {
  CUcontext context = NULL;
  cuStreamGetCtx((CUstream)a9, &context);
  cuCtxPushCurrent_v2(context);
  const CUresult result = launch((CUfunction)a1, a5, (CUstream)a9, (int64_t **)a10);
  cuCtxPopCurrent_v2(&context);
  return result;
}

CUresult cuLaunchKernel_ptsz(WORDS_11) { return cuLaunchKernel(PASS_11); }

// The part of libcuda.c that allocates and maps memory.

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

static CUresult allocate(CUdeviceptr *out, size_t size, CUmemoryPool pool) {
  NEEDS_CONTEXT;
  if (!out || size == 0) return CUDA_ERROR_INVALID_VALUE;
  if (!take(CURRENT->device, size)) return CUDA_ERROR_OUT_OF_MEMORY;
  *out =
      (CUdeviceptr)mmap(NULL, size + PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  swap_block(*out, &(struct block){*out, size, CURRENT->device, .pool = pool});
  if (pool) pool->used += size;
  return 0;
}

CUresult cuMemAlloc_v2(CUdeviceptr *out, size_t size) {
  return refused_in_capture() ? CAPTURE_UNSUPPORTED : allocate(out, size, NULL);
}

CUresult cuMemAllocPitch_v2(CUdeviceptr *out, size_t *pitch, size_t width, size_t height, unsigned element) {
  if (element != 4 && element != 8 && element != 16) return CUDA_ERROR_INVALID_VALUE;
  *pitch = (width + 511) / 512 * 512;
  return allocate(out, *pitch * height, NULL);
}

CUresult cuMemAllocManaged(CUdeviceptr *out, size_t size, unsigned flags) { return allocate(out, size, NULL); }
CUresult cuMemHostAlloc(word out, word size, word flags) { return *(void **)out = malloc(size), 0; }
CUresult cuMemAllocHost_v2(word out, word size) { return *(void **)out = malloc(size), 0; }
CUresult cuMemAllocAsync(CUdeviceptr *out, size_t size, CUstream stream) {
  return allocate(out, size, &default_pools[CURRENT->device]);
}
CUresult cuMemAllocFromPoolAsync(CUdeviceptr *out, size_t size, CUmemoryPool pool, CUstream stream) {
  return allocate(out, size, pool);
}

CUresult cuMemFreeAsync(CUdeviceptr address, CUstream stream) {
  const struct block block = swap_block(address, NULL);
  if (!address) return 0;
  if (block.start != address || block.mapped) return CUDA_ERROR_INVALID_VALUE;
  swap_block(address, &(struct block){0});
  in_use[block.device] -= block.size;
  if (block.pool) block.pool->used -= block.size;
  return 0;
}

CUresult cuMemFree_v2(CUdeviceptr address) {
  return refused_in_capture() ? CAPTURE_UNSUPPORTED : cuMemFreeAsync(address, NULL);
}

CUresult cuMemPoolGetAttribute(CUmemoryPool pool, int attribute, void *value) {
  return *(uint64_t *)value = pool->used, 0;
}
CUresult cuMemPoolSetAttribute(CUmemoryPool pool, int attribute, void *value) { return 0; }
CUresult cuDeviceGetDefaultMemPool(CUmemoryPool *out, CUdevice device) {
  return device < DEVICES ? (*out = &default_pools[device], 0) : INVALID_DEVICE;
}
CUresult cuDeviceGetMemPool(CUmemoryPool *out, CUdevice device) { return cuDeviceGetDefaultMemPool(out, device); }
CUresult cuMemPoolCreate(CUmemoryPool *out, const CUmemPoolProps *kind) { return *out = calloc(1, sizeof **out), 0; }
CUresult cuMemPoolDestroy(CUmemoryPool pool) { return 0; }
CUresult cuMemPoolSetAccess(CUmemoryPool pool, const CUmemAccessDesc *access, size_t count) { return 0; }
CUresult cuMemGetAllocationGranularity(size_t *out, const CUmemAllocationProp *kind, int option) {
  return *out = PAGE, getenv("NO_VMM") ? NOT_SUPPORTED : 0;
}

CUresult cuMemAddressReserve(CUdeviceptr *out, size_t size, size_t alignment, CUdeviceptr hint,
                             unsigned long long flags) {
  if (getenv("ADDRESS_GIB") && reserved + size > (size_t)atol(getenv("ADDRESS_GIB")) << 30)
    return CUDA_ERROR_OUT_OF_MEMORY;
  void *start = mmap(NULL, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (start != MAP_FAILED) reserved += size;
  return *out = (CUdeviceptr)start, start == MAP_FAILED ? CUDA_ERROR_OUT_OF_MEMORY : 0;
}

CUresult cuMemAddressFree(CUdeviceptr start, size_t size) {
  reserved -= size;
  return munmap((void *)start, size);
}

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

CUresult cuMemSetAccess(word start, word size, word description, word count) {
  const CUmemAccessDesc *access = (void *)description;
  struct block block = swap_block(start, NULL);
  block.access[access->location.id] = access->flags;
  swap_block(start, &block);
  return mprotect((void *)start, size, PROT_READ | PROT_WRITE);
}

CUresult cuMemUnmap(word start, word size) {
  may_wait_for_device();
  in_use[swap_block(start, &(struct block){0}).device] -= size;
  return madvise((void *)start, size, MADV_DONTNEED) || mprotect((void *)start, size, PROT_NONE);
}

CUresult cuMemGetAddressRange_v2(CUdeviceptr *start, size_t *size, CUdeviceptr address) {
  const struct block block = swap_block(address, NULL);
  if (start) *start = block.start;
  if (size) *size = block.size;
  return block.size ? 0 : CUDA_ERROR_NOT_FOUND;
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

CUresult cuMemRetainAllocationHandle(word out, word address) { return !swap_block(address, NULL).mapped; }
CUresult cuPointerSetAttribute(const void *value, int attribute, CUdeviceptr address) {
  return swap_block(address, NULL).mapped ? NOT_SUPPORTED : 0;
}
CUresult cuIpcGetMemHandle(void *out, CUdeviceptr address) { return swap_block(address, NULL).mapped; }
CUresult cuTexObjectCreate(void *out, const CUDA_RESOURCE_DESC *resource, const void *sampling, const void *view) {
  return resource->devPtr % 512 ? CUDA_ERROR_INVALID_VALUE : 0;
}

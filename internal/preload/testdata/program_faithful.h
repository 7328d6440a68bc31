// The steps of program.c that expect the driver's own answers, and those about shared memory.

// Each shape ends with the byte before this offset in the buffer. Each call must give the result.
static void copy_every_shape(size_t end, CUresult result) {
  char host[1024];
  const size_t pitch = 100, width = 10, span = (3 * pitch) + width;  // four rows, or two layers of two
  const CUdeviceptr start = buffer + end - span;
  const struct side_2d flat = {.x = end - span - pitch, .y = 1, CU_MEMORYTYPE_DEVICE, .device = buffer, .pitch = pitch};
  const struct side_3d deep = {.x = end - span - (2 * pitch),
                               .z = 1,
                               .memoryType = CU_MEMORYTYPE_UNIFIED,
                               .device = buffer,
                               .pitch = pitch,
                               .height = 2};
  const CUmemcpy3DOperand operand = {CU_MEMCPY_OPERAND_TYPE_POINTER, start, pitch, 2};
  const CUDA_MEMSET_NODE_PARAMS set = {start, pitch, 0, 2, width / 2, 4};
  const CUgraphNodeParams node = {CU_GRAPH_NODE_TYPE_MEMCPY, .copy.params = {.dst = deep, width, 2, 2}};
  const CUdeviceptr to[] = {buffer, start}, from[] = {(word)host, (word)host};
  const size_t sizes[] = {1, span};

  EXPECT(cuMemcpyDtoH_v2((word)host, start, span) == result);
  EXPECT(cuMemcpyDtoA_v2(0, 0, start, span) == result);
  EXPECT(cuMemsetD8Async(start, 0, span, 0) == result);
  EXPECT(cuMemsetD2D16_v2(start, pitch, 0, width / 2, 4) == result);
  EXPECT(cuMemcpy2D_v2((word)(&(CUDA_MEMCPY2D){.src = flat, .width = width, 4})) == result);
  EXPECT(cuMemcpy2D_v2((word)(&(CUDA_MEMCPY2D){.dst = flat, width, 4})) == result);
  EXPECT(cuMemcpy3D_v2((word)(&(CUDA_MEMCPY3D){.src = deep, .width = width, 2, 2})) == result);
  EXPECT(cuMemcpyBatchAsync_v2((word)to, (word)from, (word)sizes, 2, 0, 0, 0, 0) == result);
  EXPECT(cuMemcpy3DBatchAsync_v2(1, (word)(&(CUDA_MEMCPY3D_BATCH_OP){.dst = operand, width, 2, 2}), 0, 0) == result);
  EXPECT(cuGraphAddMemsetNode(0, 0, 0, 0, (word)&set, 0) == result);
  EXPECT(cuGraphAddNode_v2(0, 0, 0, 0, 0, (word)&node) == result);
}

STEP(expect_copy_limit) {
  copy_every_shape(n, CUDA_SUCCESS);
  copy_every_shape(n + 1, CUDA_ERROR_INVALID_VALUE);
  EXPECT(cuMemsetD8Async(buffer - 1, 0, 1, 0) == CUDA_ERROR_INVALID_VALUE);
}

STEP(copy_out_at) {
  char host[1024];
  OK(cuMemcpyDtoH_v2((word)host, buffer + n, sizeof host));
}

static CUmemoryPool default_pool(void) {
  CUmemoryPool pool = NULL;
  OK(cuDeviceGetDefaultMemPool(&pool, 0));
  return pool;
}

static long pool_attribute(int attribute) {
  long value = 0;
  OK(cuMemPoolGetAttribute(default_pool(), attribute, &value));
  return value;
}

STEP(expect_pool_used) { EXPECT(pool_attribute(CU_MEMPOOL_ATTR_USED_MEM_CURRENT) == n); }
STEP(expect_pool_peak) { EXPECT(pool_attribute(CU_MEMPOOL_ATTR_USED_MEM_HIGH) == n); }
STEP(expect_pool_reserves) { EXPECT(pool_attribute(CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT) >= n); }
STEP(reset_pool_peak) { OK(cuMemPoolSetAttribute(default_pool(), CU_MEMPOOL_ATTR_USED_MEM_HIGH, &n)); }

static uintptr_t pointer_attribute(int attribute) {
  uintptr_t value = 0;
  OK(cuPointerGetAttribute(&value, attribute, buffer));
  return value;
}

// The number says whether the buffer is stream-ordered.
STEP(expect_attributes) {
  static uintptr_t last_id;
  const unsigned on = 1;
  EXPECT(pointer_attribute(CU_POINTER_ATTRIBUTE_BUFFER_ID) > last_id);
  last_id = pointer_attribute(CU_POINTER_ATTRIBUTE_BUFFER_ID);
  EXPECT(pointer_attribute(CU_POINTER_ATTRIBUTE_MEMPOOL_HANDLE) == (n ? (uintptr_t)default_pool() : 0));
  EXPECT(pointer_attribute(CU_POINTER_ATTRIBUTE_IS_LEGACY_CUDA_IPC_CAPABLE) == !n);
  EXPECT(cuMemRetainAllocationHandle(0, buffer) != CUDA_SUCCESS);
  EXPECT(!pointer_attribute(CU_POINTER_ATTRIBUTE_SYNC_MEMOPS));
  OK(cuPointerSetAttribute(&on, CU_POINTER_ATTRIBUTE_SYNC_MEMOPS, buffer));
  EXPECT(pointer_attribute(CU_POINTER_ATTRIBUTE_SYNC_MEMOPS));
}

STEP(reserve_gib) {
  CUdeviceptr start = 0;
  OK(cuMemAddressReserve(&start, (size_t)n << 30, 0, 0, 0));
}

STEP(pinned) {
  static void *kept;
  OK(cuMemAllocHost_v2((word)&kept, n));
}

STEP(graph_allocations) {
  OK(cuGraphAddMemAllocNode(0, 0, 0, 0, 0));
  OK(cuGraphAddNode_v2(0, 0, 0, 0, 0, (word)(&(CUgraphNodeParams){CU_GRAPH_NODE_TYPE_MEM_ALLOC})));
}

// Launches a kernel that shows its shared memory 20 times, and expects so many of them to find it filled.
static void expect_fills(const char *kernel, long count) {
  for (long i = 0; i < 20; i++) {
    OK(launch_with(cuLaunchKernel, kernel, buffer, 1));
    EXPECT(*(unsigned char *)buffer == (i < count ? 0xFF : 0));
  }
}

STEP(shared_bytes) { shared_bytes = n; }
STEP(expect_static_fills) { expect_fills("show_static_shared", n); }
STEP(expect_dynamic_fills) { expect_fills("show_dynamic_shared", n); }

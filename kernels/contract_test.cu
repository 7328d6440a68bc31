// What CUDA promises a program, which the guard has to keep. Each test needs a process of its own.
//   Good.*     is correct, and must pass under the guard.
//   Loud.*     fails in a plain run, and must not pass because of the guard.
//   Silent.*   has a bug that a plain run passes, and that the guard must see.
//   Outside.*  has a bug in memory that the guard does not place, and must count as unguarded.
// Every kernel ends by itself within half a second.
#include <set>
#include <thread>

#include "support/contract.h"

// Alignment: each size is 16 more than a multiple of 32.

TEST(Good, TextureOverLinearMemory) {
  float *in = device<float>(1004), *out = device<float>(1), got = 1;
  OK(cudaMemset(in, 0, 1004 * 4));
  cudaResourceDesc resource{};
  resource.resType = cudaResourceTypeLinear;
  resource.res.linear = {in, cudaCreateChannelDesc<float>(), 1004 * 4};
  cudaTextureDesc how{};
  cudaTextureObject_t texture;
  OK(cudaCreateTextureObject(&texture, &resource, &how, nullptr));
  fetch<<<1, 1>>>(texture, out);
  OK(cudaMemcpy(&got, out, 4, cudaMemcpyDeviceToHost));
  EXPECT_EQ(0.f, got);
}

TEST(Good, WmmaAtTheStartOfABuffer) {
  half* a = device<half>(256 + 8);
  OK(cudaMemset(a, 0, 264 * 2));
  tile<<<1, 32>>>(a, device<float>(256 + 4));
  OK(cudaDeviceSynchronize());
}

TEST(Good, DiscardTheFirstCacheLine) {
  drop_line<<<1, 1>>>(device(1004));
  OK(cudaDeviceSynchronize());
}

// Calls that don't wait for the GPU plainly. Without the gate's time limit each would hang.

TEST(Good, ManyAsyncFreesBehindAGate) {
  Gate* gate = new_gate();
  cudaStream_t s = new_stream();
  int* p[24];
  for (int*& q : p) OK(cudaMallocAsync(&q, 1024, s));
  OK(cudaStreamSynchronize(s));
  wait_at<<<1, 1, 0, s>>>(gate);
  for (int* q : p) OK(cudaFreeAsync(q, s));
  gate->open = 1;
  OK(cudaStreamSynchronize(s));
  EXPECT_EQ(0, +gate->gave_up);
}

TEST(Good, AsyncAllocationBehindAGate) {
  Gate* gate = new_gate();
  cudaStream_t s = new_stream();
  int *warm, *p;
  OK(cudaMallocAsync(&warm, 1024, s));
  OK(cudaStreamSynchronize(s));
  wait_at<<<1, 1, 0, s>>>(gate);
  OK(cudaMallocAsync(&p, 1024, s));
  gate->open = 1;
  OK(cudaStreamSynchronize(s));
  EXPECT_EQ(0, +gate->gave_up);
}

// With one connection to the device, the guard's own stream queues behind the gate.
TEST(Good, MallocBehindAGateInOneStream) {
  Gate* gate = new_gate();
  cudaStream_t s = new_stream();
  int* first = device(256);
  wait_at<<<1, 1, 0, s>>>(gate);
  put<<<1, 1, 0, s>>>(first, 0);
  device(256);
  gate->open = 1;
  OK(cudaStreamSynchronize(s));
  EXPECT_EQ(0, +gate->gave_up);
}

TEST(Good, QueryOfAnotherStreamDoesNotWait) {
  Gate* gate = new_gate();
  cudaStream_t a = new_stream(), b = new_stream();
  int* p;
  OK(cudaMallocAsync(&p, 1024, b));
  OK(cudaStreamSynchronize(b));
  wait_at<<<1, 1, 0, a>>>(gate);
  OK(cudaFreeAsync(p, b));
  while (cudaStreamQuery(b) == cudaErrorNotReady) {}
  gate->open = 1;
  OK(cudaDeviceSynchronize());
  EXPECT_EQ(0, +gate->gave_up);
}

TEST(Good, SecondStreamOpensTheGateAfterChurn) {
  Gate* gate = new_gate();
  cudaStream_t a = new_stream(), b = new_stream();
  churn(a);
  device(300);
  wait_at<<<1, 1, 0, a>>>(gate);
  open_gate<<<1, 1, 0, b>>>(gate);
  OK(cudaDeviceSynchronize());
  EXPECT_EQ(0, +gate->gave_up);
}

// cuLaunchKernel takes a CUkernel's context from the stream, so the thread needs none.
TEST(Good, FreeWaitsForALaunchWithNoCurrentContext) {
  Gate* gate = new_gate();
  cudaStream_t s = new_stream();
  cudaKernel_t kernel;
  OK(cudaGetKernel(&kernel, wait_at));
  churn(s);
  int* p = device(4 << 20);
  std::thread([&] {
    void* arguments[] = {&gate};
    EXPECT_EQ(CUDA_SUCCESS, cuLaunchKernel((CUfunction)kernel, 1, 1, 1, 1, 1, 1, 0, s, arguments, nullptr));
  }).join();
  OK(cudaFree(p));
  EXPECT_EQ(1, +gate->done);
  OK(cudaDeviceSynchronize());
}

// What the driver says about memory.

TEST(Good, PoolCountsAndOwnsItsMemory) {
  int* p;
  cudaMemPool_t pool;
  OK(cudaMallocAsync(&p, 1 << 20, 0));
  EXPECT_GE(pool_used(), 1u << 20);
  OK(cudaDeviceGetDefaultMemPool(&pool, 0));
  EXPECT_EQ(pool, attribute<CUmemoryPool>(CU_POINTER_ATTRIBUTE_MEMPOOL_HANDLE, p));
}

TEST(Good, BufferIdsAreNeverReused) {
  std::set<unsigned long long> ids;
  for (int i = 0; i < 1000; i++) {
    int* p = device(256);
    ids.insert(attribute<unsigned long long>(CU_POINTER_ATTRIBUTE_BUFFER_ID, p));
    OK(cudaFree(p));
  }
  EXPECT_EQ(1000u, ids.size());
}

TEST(Good, MallocIsRdmaCapable) {
  int* p = device(1 << 20);
  int supported = 0;
  OK(cuDeviceGetAttribute(&supported, CU_DEVICE_ATTRIBUTE_GPU_DIRECT_RDMA_SUPPORTED, 0));
  if (!supported) GTEST_SKIP();
  EXPECT_NE(0, attribute<int>(CU_POINTER_ATTRIBUTE_IS_GPU_DIRECT_RDMA_CAPABLE, p));
}

// UCX and NCCL choose their transport by these two answers.
TEST(Good, MallocIsLegacyIpcMemory) {
  int* p = device(1 << 20);
  CUmemGenericAllocationHandle handle;
  EXPECT_NE(0, attribute<int>(CU_POINTER_ATTRIBUTE_IS_LEGACY_CUDA_IPC_CAPABLE, p));
  EXPECT_NE(CUDA_SUCCESS, cuMemRetainAllocationHandle(&handle, p));
}

TEST(Good, WorkInAGreenStream) {
  CUstream s;
  ASSERT_NO_FATAL_FAILURE(green_stream(&s));
  for (int i = 0; i < 400; i++) {
    int *p = device(256), got = 0;
    put<<<1, 1, 0, s>>>(p, 255);
    OK(cudaMemcpyAsync(&got, p + 255, 4, cudaMemcpyDeviceToHost, s));
    OK(cudaStreamSynchronize(s));
    ASSERT_EQ(7, got);
    OK(cudaFree(p));
  }
}

TEST(Loud, MallocDuringCapture) {
  cudaStream_t s = new_stream();
  cudaGraph_t graph;
  int* scratch = nullptr;
  OK(cudaStreamBeginCapture(s, cudaStreamCaptureModeGlobal));
  EXPECT_EQ(cudaSuccess, cudaMalloc(&scratch, 1024));
  EXPECT_EQ(cudaSuccess, cudaStreamEndCapture(s, &graph));
}

TEST(Loud, LeakFromThePool) {
  const uint64_t before = pool_used();
  int* leaked;
  OK(cudaMallocAsync(&leaked, 1 << 20, 0));
  EXPECT_EQ(before, pool_used());
}

TEST(Loud, Copy2DPastTheEnd) {
  char host[1008];
  EXPECT_EQ(cudaSuccess, cudaMemcpy2D(host, 252, device<char>(1000), 252, 252, 4, cudaMemcpyDeviceToHost));
}

TEST(Loud, FreeDuringCapture) {
  cudaStream_t s = new_stream();
  cudaGraph_t graph;
  int* scratch = device(256);
  OK(cudaStreamBeginCapture(s, cudaStreamCaptureModeGlobal));
  cudaFree(scratch);
  EXPECT_EQ(cudaSuccess, cudaStreamEndCapture(s, &graph));
}

TEST(Loud, Set2DPastTheEnd) { EXPECT_EQ(cudaSuccess, cudaMemset2D(device<char>(1000), 252, 0, 252, 4)); }

TEST(Loud, Copy3DPastTheEnd) {
  char host[1008];
  cudaMemcpy3DParms copy{};
  copy.srcPtr = make_cudaPitchedPtr(device<char>(1000), 252, 252, 2);
  copy.dstPtr = make_cudaPitchedPtr(host, 252, 252, 2);
  copy.extent = make_cudaExtent(252, 2, 2);
  copy.kind = cudaMemcpyDeviceToHost;
  EXPECT_EQ(cudaSuccess, cudaMemcpy3D(&copy));
}

// The second launch finds what the first left in shared memory, unless the guard has come between them.
TEST(Silent, ReadOfUnwrittenSharedMemory) {
  int *out = device(1), got = 0;
  for (int written : {32, 31}) sum_shared<<<1, 32>>>(out, written);
  OK(cudaMemcpy(&got, out, 4, cudaMemcpyDeviceToHost));
  EXPECT_EQ(32, got);
}

TEST(Silent, UseAfterAsyncFreeInTheSameStream) {
  cudaStream_t s = new_stream();
  int *keep, *p;
  OK(cudaMallocAsync(&keep, 1024, s));
  OK(cudaMallocAsync(&p, 1024, s));
  put<<<1, 1, 0, s>>>(p, 0);
  OK(cudaFreeAsync(p, s));
  put<<<1, 1, 0, s>>>(p, 0);
  cudaStreamSynchronize(s);
}

TEST(Silent, BulkCopyPastTheEnd) {
  bulk_store<<<1, 1>>>(device<char>(1008) + 976);
  cudaDeviceSynchronize();
}

TEST(Silent, OverrunOfAsyncMemoryInAGreenStream) {
  CUstream s;
  int* p;
  ASSERT_NO_FATAL_FAILURE(green_stream(&s));
  OK(cudaMallocAsync(&p, 1000, s));
  put<<<1, 1, 0, s>>>(p, 250);
  cudaStreamSynchronize(s);
}

TEST(Silent, OverrunAfterAResetEndedACapture) {
  OK(cudaStreamBeginCapture(new_stream(), cudaStreamCaptureModeRelaxed));
  OK(cudaDeviceReset());
  put<<<1, 1>>>(device(250), 250);
  cudaDeviceSynchronize();
}

TEST(Outside, OverrunOfPinnedHostMemory) {
  int* p;
  OK(cudaMallocHost(&p, 1000));
  put<<<1, 1>>>(p, 250);
  cudaDeviceSynchronize();
}

TEST(Outside, OverrunOfADeviceVariable) {
  put_in_table<<<1, 1>>>(100);
  cudaDeviceSynchronize();
}

TEST(Outside, OverrunOfAGraphAllocationNode) {
  cudaGraph_t graph;
  cudaGraphNode_t node;
  cudaGraphExec_t run;
  cudaMemAllocNodeParams memory{};
  memory.poolProps.allocType = cudaMemAllocationTypePinned;
  memory.poolProps.location.type = cudaMemLocationTypeDevice;
  memory.bytesize = 1000;
  OK(cudaGraphCreate(&graph, 0));
  OK(cudaGraphAddMemAllocNode(&node, graph, nullptr, 0, &memory));
  OK(cudaGraphInstantiate(&run, graph, 0));
  OK(cudaGraphLaunch(run, 0));
  put<<<1, 1>>>((int*)memory.dptr, 250);
  cudaDeviceSynchronize();
}

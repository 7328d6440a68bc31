// The kernels and helpers of contract_test.cu.
#pragma once

#include <cuda.h>
#include <cuda_fp16.h>
#include <cuda_runtime.h>
#include <gtest/gtest.h>
#include <mma.h>

#include <cstdint>

#define OK(call) ASSERT_EQ(0, (int)(call))

namespace {

__device__ uint64_t now_ns() {
  uint64_t t;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(t));
  return t;
}

struct Gate {
  volatile int open, gave_up, done;
};

__global__ void wait_at(Gate* gate) {
  for (const uint64_t began = now_ns(); !gate->open;) {
    if (now_ns() - began > 500000000) {
      gate->gave_up = 1;
      break;
    }
  }
  gate->done = 1;
}
__global__ void open_gate(Gate* gate) { gate->open = 1; }
__global__ void put(int* p, long i) { p[i] = 7; }
__global__ void fetch(cudaTextureObject_t texture, float* out) { *out = tex1Dfetch<float>(texture, 3); }
__global__ void tile(const half* a, float* out) {
  using namespace nvcuda::wmma;
  fragment<matrix_a, 16, 16, 16, half, row_major> x;
  fragment<matrix_b, 16, 16, 16, half, col_major> y;
  fragment<accumulator, 16, 16, 16, float> z;
  fill_fragment(z, 0.f);
  load_matrix_sync(x, a, 16);
  load_matrix_sync(y, a, 16);
  mma_sync(z, x, y, z);
  store_matrix_sync(out, z, 16, mem_row_major);
}
__global__ void drop_line(int* p) { asm volatile("discard.global.L2 [%0], 128;" ::"l"(p) : "memory"); }
__global__ void bulk_store(char* to) {
  __shared__ alignas(16) char from[64];
  for (char& c : from) c = 1;
  asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
  asm volatile("cp.async.bulk.global.shared::cta.bulk_group [%0], [%1], 64;" ::"l"(to),
               "r"((unsigned)__cvta_generic_to_shared(from))
               : "memory");
  asm volatile("cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;" ::: "memory");
}
__global__ void sum_shared(int* out, int written) {
  __shared__ volatile int ones[32];
  if (threadIdx.x < written) ones[threadIdx.x] = 1;
  __syncthreads();
  int sum = 0;
  for (int i = 0; i < 32; i++) sum += ones[i];
  *out = sum;
}
__device__ int table[100];
__global__ void put_in_table(long i) { table[i] = 7; }

// Loads the kernels first, since lazy loading waits for the device.
Gate* new_gate() {
  cudaFuncAttributes a;
  cudaFuncGetAttributes(&a, wait_at);
  cudaFuncGetAttributes(&a, open_gate);
  cudaFuncGetAttributes(&a, put);
  Gate* gate = nullptr;
  cudaHostAlloc(&gate, sizeof *gate, cudaHostAllocMapped);
  gate->open = gate->gave_up = gate->done = 0;
  return gate;
}

cudaStream_t new_stream() {
  cudaStream_t s = nullptr;
  cudaStreamCreateWithFlags(&s, cudaStreamNonBlocking);
  return s;
}

template <class T = int>
T* device(size_t count) {
  T* p = nullptr;
  EXPECT_EQ(cudaSuccess, cudaMalloc(&p, count * sizeof(T)));
  return p;
}

// Uses up the guard's time for unmapping, so that it reuses freed memory.
void churn(cudaStream_t s) {
  for (int i = 0; i < 1500; i++) {
    int* p = device(256);
    put<<<1, 1, 0, s>>>(p, 0);
    cudaFree(p);
  }
}

uint64_t pool_used() {
  cudaMemPool_t pool;
  uint64_t used = 0;
  cudaDeviceSynchronize();
  cudaDeviceGetDefaultMemPool(&pool, 0);
  cudaMemPoolGetAttribute(pool, cudaMemPoolAttrUsedMemCurrent, &used);
  return used;
}

template <class T>
T attribute(CUpointer_attribute which, void* p) {
  T value{};
  EXPECT_EQ(CUDA_SUCCESS, cuPointerGetAttribute(&value, which, (CUdeviceptr)p));
  return value;
}

void green_stream(CUstream* out) {
  OK(cudaFree(nullptr));
  CUdevResource all, part;
  CUdevResourceDesc description;
  CUgreenCtx green;
  unsigned groups = 1;
  OK(cuDeviceGetDevResource(0, &all, CU_DEV_RESOURCE_TYPE_SM));
  OK(cuDevSmResourceSplitByCount(&part, &groups, &all, nullptr, 0, 16));
  OK(cuDevResourceGenerateDesc(&description, &part, 1));
  OK(cuGreenCtxCreate(&green, description, 0, CU_GREEN_CTX_DEFAULT_STREAM));
  OK(cuGreenCtxStreamCreate(out, green, CU_STREAM_NON_BLOCKING, 0));
}

}  // namespace

// A test launches a faulty kernel and never synchronises. In a process of its own it
// exits 0, and only the driver's Xid event tells. Thirty correct tests run beside it.
#include <gtest/gtest.h>

#include <chrono>
#include <thread>

#include "support/axpy.h"
#include "support/device.h"

namespace cache {

__global__ void warm(int* lines, size_t stride) {
  lines[threadIdx.x * stride] = 0;  // BUG: the caller's stride reaches 64 GiB past the array
}

}  // namespace cache

TEST(Cache, WarmInBackground) {
  int* lines;  // never freed, since cudaFree would wait for the kernel
  CUDA_CHECK(cudaMalloc(&lines, 2 * sizeof(int)));
  cache::warm<<<1, 2>>>(lines, fixed() ? 1 : size_t{1} << 34);
  EXPECT_EQ(cudaGetLastError(), cudaSuccess);
  // Lets the kernel get its turn on a busy GPU before the process exits.
  std::this_thread::sleep_for(std::chrono::milliseconds(50));
}

INSTANTIATE_TEST_SUITE_P(, Blas, testing::Range(1, 31), testing::PrintToStringParamName());

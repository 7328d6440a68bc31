// The surplus threads of the last block write past a working buffer. In a pool the
// next bytes are another task's, so results go wrong only with two tasks at once,
// and only in the runs where one's kernel falls between the other's kernel and its copy.
#include <gtest/gtest.h>

#include <atomic>
#include <chrono>
#include <future>
#include <random>
#include <thread>

#include "support/device.h"

namespace table {

constexpr int kRows = 1000;

__global__ void tag_rows(int* tags, int rows, int tag, bool fixed) {
  const int row = blockIdx.x * blockDim.x + threadIdx.x;
  if (fixed && row >= rows) return;
  tags[row] = tag;  // BUG: the last block has more threads than rows
}

// Hands out neighbouring pieces of one allocation, unless it is switched off as cuDF's is.
class Pool {
 public:
  int* allocate(int n) {
    if (!env_is("GTEST_CUDF_RMM_MODE", "cuda")) return slab_.data() + used_.fetch_add(n);
    int* own;
    CUDA_CHECK(cudaMalloc(&own, n * sizeof(int)));
    return own;
  }

  void release(int* piece) {
    if (env_is("GTEST_CUDF_RMM_MODE", "cuda")) CUDA_CHECK(cudaFree(piece));
  }

 private:
  DeviceArray<int> slab_{size_t{4} * kRows};
  std::atomic<int> used_{0};
};

// The sleeps stand for a task's work on the host. They are long beside a launch,
// which makes about half of all runs go wrong, on any GPU.
std::vector<int> run_task(Pool& pool, int tag) {
  const auto host_work = std::chrono::microseconds(20000);
  int* tags = pool.allocate(kRows);
  std::this_thread::sleep_for(host_work * (std::random_device()() % 100) / 100);
  tag_rows<<<blocks_for(kRows), kBlock, 0, cudaStreamPerThread>>>(tags, kRows, tag, fixed());
  CUDA_CHECK(cudaStreamSynchronize(cudaStreamPerThread));
  std::this_thread::sleep_for(host_work);
  std::vector<int> result(kRows);
  CUDA_CHECK(cudaMemcpy(result.data(), tags, kRows * sizeof(int), cudaMemcpyDeviceToHost));
  pool.release(tags);
  return result;
}

}  // namespace table

TEST(Tasks, One) {
  table::Pool pool;
  EXPECT_EQ(table::run_task(pool, 1), std::vector<int>(table::kRows, 1));
}

TEST(Tasks, TwoAtOnce) {
  table::Pool pool;
  auto first = std::async(std::launch::async, table::run_task, std::ref(pool), 1);
  auto second = std::async(std::launch::async, table::run_task, std::ref(pool), 2);
  EXPECT_EQ(first.get(), std::vector<int>(table::kRows, 1));
  EXPECT_EQ(second.get(), std::vector<int>(table::kRows, 2));
}

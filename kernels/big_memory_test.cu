// No bug: eight tests that each hold 30% of the card for a second. No more than three fit at once.
#include <gtest/gtest.h>

#include <chrono>
#include <thread>

#include "support/device.h"

using Memory = testing::TestWithParam<int>;

TEST_P(Memory, HoldsThirtyPercent) {
  size_t free, total;
  CUDA_CHECK(cudaMemGetInfo(&free, &total));
  const size_t size = total / 10 * 3;
  DeviceArray<char> held(size);
  char* last = held.data() + size - 1;
  CUDA_CHECK(cudaMemset(last, GetParam(), 1));
  std::this_thread::sleep_for(std::chrono::seconds(1));
  char value;
  CUDA_CHECK(cudaMemcpy(&value, last, 1, cudaMemcpyDeviceToHost));
  EXPECT_EQ(value, GetParam());
}

INSTANTIATE_TEST_SUITE_P(, Memory, testing::Range(1, 9), testing::PrintToStringParamName());

// No bug: a test provokes a device assert on purpose. It raises an Xid like a real fault, and must pass.
#undef NDEBUG
#include <gtest/gtest.h>

#include <cassert>

#include "support/device.h"

namespace input {

__global__ void require_positive(int size) { assert(size > 0); }

}  // namespace input

TEST(Input, AcceptsPositiveSize) {
  input::require_positive<<<1, 1>>>(1);
  EXPECT_EQ(cudaDeviceSynchronize(), cudaSuccess);
}

TEST(Input, RejectsNegativeSize) {
  input::require_positive<<<1, 1>>>(-1);
  EXPECT_EQ(cudaDeviceSynchronize(), cudaErrorAssert);
}

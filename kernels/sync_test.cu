// A shared-memory race for racecheck and a barrier error for synccheck.
#include <gtest/gtest.h>

#include "support/device.h"

namespace block {

// Two warps, so that a thread and its mirror image never run in step.
constexpr int kWidth = 64;

__global__ void blend_with_mirror(int* values, int passes, bool fixed) {
  __shared__ int tile[kWidth];
  const int t = threadIdx.x;
  int value = tile[t] = values[t];
#pragma unroll 1
  for (int pass = 0; pass < passes; pass++) {
    __syncthreads();
    value = (3 * value + tile[kWidth - 1 - t]) / 4;  // BUG: may read the mirror's next value,
    if (fixed) __syncthreads();
    tile[t] = value;  // BUG: since no barrier holds this write back
  }
  values[t] = value;
}

constexpr int kLanes = 17;

template <unsigned kMask>
__global__ void mark_lanes(int* out) {
  if (threadIdx.x < kLanes) {
    __syncwarp(kMask);  // BUG: 17 lanes arrive, and the mask names 16
    out[threadIdx.x] = 1;
  }
}

}  // namespace block

// Holds whoever wins the race, as many a test of a racy kernel does.
TEST(Block, BlendStaysInRange) {
  std::vector<int> ramp;
  for (int t = 0; t < block::kWidth; t++) ramp.push_back(1000 * t);
  DeviceArray<int> values(ramp);
  block::blend_with_mirror<<<1, block::kWidth>>>(values.data(), 2, fixed());
  for (int value : values.to_host()) EXPECT_TRUE(ramp.front() < value && value < ramp.back()) << value;
}

TEST(Block, MarksLanes) {
  DeviceArray<int> out(block::kLanes);
  launch(fixed() ? block::mark_lanes<0x1ffff> : block::mark_lanes<0xffff>, 1, 32, out.data());
  EXPECT_EQ(out.to_host(), std::vector<int>(block::kLanes, 1));
}

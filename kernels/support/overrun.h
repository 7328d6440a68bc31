// An overrun so small that it stays in the allocation's slack: only memcheck sees it.
#pragma once

#include <gtest/gtest.h>

#include "device.h"

namespace demo {

__global__ void fill(int* out, int n, int value, bool fixed) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (fixed ? i < n : i <= n) out[i] = value;  // BUG: writes one element too many
}

}  // namespace demo

// Fails without throwing where the sanitizer stops the kernel, so that the test goes on.
inline void expect_fill() {
  const int n = 250;
  DeviceArray<int> out(n);
  demo::fill<<<1, kBlock>>>(out.data(), n, 7, fixed());
  ASSERT_EQ(cudaDeviceSynchronize(), cudaSuccess);
  EXPECT_EQ(out.to_host(), std::vector<int>(n, 7));
}

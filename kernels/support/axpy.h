// A correct kernel and its test, for the suites that need innocent bystanders.
#pragma once

#include <gtest/gtest.h>

#include "device.h"

namespace blas {

__global__ void axpy(int a, const int* x, int* y, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] += a * x[i];
}

}  // namespace blas

// The parameter is the length of the vectors.
using Blas = testing::TestWithParam<int>;

TEST_P(Blas, Axpy) {
  const int n = GetParam();
  DeviceArray<int> x(std::vector<int>(n, n)), y(std::vector<int>(n, 1));
  launch(blas::axpy, blocks_for(n), kBlock, 2, x.data(), y.data(), n);
  EXPECT_EQ(y.to_host(), std::vector<int>(n, 2 * n + 1));
}

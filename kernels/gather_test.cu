// A gather reads its index before the bounds check. The stray values are never
// used, so the test passes until the index array happens to end a page.
#include <gtest/gtest.h>

#include <numeric>

#include "support/device.h"

namespace matrix {

// The indices go through shared memory: from a register, the compiler would move the load below the check.
__global__ void gather(int* out, const int* in, const int* index, int n, bool fixed) {
  __shared__ int from[kBlock];
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (!fixed || i < n) from[threadIdx.x] = index[i];  // BUG: read before the bounds check
  __syncthreads();
  if (i < n) out[i] = in[from[threadIdx.x]];
}

}  // namespace matrix

static void expect_reversal(int n) {
  std::vector<int> up(n);
  std::iota(up.begin(), up.end(), 0);
  const std::vector<int> down(up.rbegin(), up.rend());
  DeviceArray<int> in(up), index(down), out(n);
  matrix::gather<<<blocks_for(n), kBlock>>>(out.data(), in.data(), index.data(), n, fixed());
  EXPECT_EQ(out.to_host(), down);
}

TEST(Gather, OneBlock) { expect_reversal(kBlock); }
TEST(Gather, PartialBlock) { expect_reversal(kBlock - 6); }
TEST(Gather, TwoBlocks) { expect_reversal(2 * kBlock); }

// Two ranks share out an array. Where it doesn't divide evenly, rank 1 has the
// shorter slab and overruns it, while rank 0 goes on to wait in a collective.
#include <gtest/gtest.h>

#include <algorithm>
#include <numeric>

#include "support/device.h"
#include "support/ranks.h"

namespace slab {

__global__ void mark(int* cells, int owned, int widest, bool fixed) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < (fixed ? owned : widest)) cells[i] = 1;  // BUG: the last rank's slab may be shorter
}

}  // namespace slab

static void expect_each_cell_marked(int total) {
  const int widest = (total + count_ranks() - 1) / count_ranks();
  const int owned = std::min(widest, total - this_rank() * widest);
  DeviceArray<int> cells(owned);
  launch(slab::mark, blocks_for(widest), kBlock, cells.data(), owned, widest, fixed());
  const std::vector<int> marks = cells.to_host();
  EXPECT_EQ(sum_over_ranks(std::accumulate(marks.begin(), marks.end(), 0)), total);
}

TEST(Slab, Uneven) { expect_each_cell_marked(201); }

// The parameter is the length of the array.
using Slabs = testing::TestWithParam<int>;

TEST_P(Slabs, Even) { expect_each_cell_marked(GetParam()); }

INSTANTIATE_TEST_SUITE_P(, Slabs, testing::Range(100, 1000, 100), testing::PrintToStringParamName());

// One illegal access poisons the CUDA context, and the 113 correct tests after it fail too.
#include <gtest/gtest.h>

#include <cstdint>

#include "support/axpy.h"
#include "support/device.h"

namespace graph {

// Pads a worklist. As an index it lands 16 GiB past the array, where nothing is mapped.
constexpr uint32_t kNoVertex = UINT32_MAX;

__global__ void color(int* colors, const uint32_t* worklist, bool fixed) {
  const uint32_t vertex = worklist[threadIdx.x];
  if (fixed && vertex == kNoVertex) return;
  colors[vertex] = 1 + vertex % 2;  // BUG: the padding is taken for a vertex
}

}  // namespace graph

TEST(Graph, Color) {
  DeviceArray<uint32_t> worklist(std::vector<uint32_t>{2, 0, 1, graph::kNoVertex});
  DeviceArray<int> colors(3);
  launch(graph::color, 1, 4, colors.data(), worklist.data(), fixed());
  EXPECT_EQ(colors.to_host(), (std::vector<int>{1, 2, 1}));
}

INSTANTIATE_TEST_SUITE_P(, Blas, testing::Range(1, 114), testing::PrintToStringParamName());

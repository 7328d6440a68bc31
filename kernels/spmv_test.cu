// Under SPMV_ALGORITHM=persistent, a sparse matrix-vector product returns
// uninitialised rows once the matrix has more rows than the grid has threads.
#include <gtest/gtest.h>

#include <numeric>

#include "support/device.h"

namespace sparse {

constexpr int kPersistentBlocks = 16;

struct Csr {
  int rows;
  const int *starts, *columns, *values;
};

__global__ void multiply(Csr a, const int* x, int* y, bool fixed) {
  for (int row = blockIdx.x * blockDim.x + threadIdx.x; row < a.rows; row += gridDim.x * blockDim.x) {
    int sum = 0;
    for (int k = a.starts[row]; k < a.starts[row + 1]; k++) sum += a.values[k] * x[a.columns[k]];
    y[row] = sum;
    if (!fixed) return;  // enough only where every row has a thread
  }
}

__global__ void scale(int* y, int rows, int alpha) {
  const int row = blockIdx.x * blockDim.x + threadIdx.x;
  if (row < rows) y[row] *= alpha;  // BUG: reads the rows that multiply left out
}

// y = alpha * a * x
void spmv(int alpha, Csr a, const int* x, int* y) {
  const int blocks = env_is("SPMV_ALGORITHM", "persistent") ? kPersistentBlocks : blocks_for(a.rows);
  multiply<<<blocks, kBlock>>>(a, x, y, fixed());
  scale<<<blocks_for(a.rows), kBlock>>>(y, a.rows, alpha);
}

}  // namespace sparse

static void expect_diagonal_product(int rows) {
  std::vector<int> count(rows + 1);
  std::iota(count.begin(), count.end(), 0);
  DeviceArray<int> diagonal(count), values(std::vector<int>(rows, 3)), x(std::vector<int>(rows, 5)), y(rows);
  sparse::spmv(2, {rows, diagonal.data(), diagonal.data(), values.data()}, x.data(), y.data());
  const std::vector<int> product = y.to_host();
  for (int row = 0; row < rows; row++) ASSERT_EQ(product[row], 30) << "row " << row << " of " << rows;
}

TEST(Spmv, Small) { expect_diagonal_product(100); }
TEST(Spmv, Large) { expect_diagonal_product(sparse::kPersistentBlocks * kBlock + 8); }

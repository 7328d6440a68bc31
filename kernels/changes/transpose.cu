// Transposes a matrix of n rows and 24 columns, through a tile.
constexpr int kTile = 16, kColumns = 24;

__global__ void transpose(const int* in, int* out, int rows) {
  __shared__ int tile[kTile][kTile + 1];
  int column = blockIdx.x * kTile + threadIdx.x, row = blockIdx.y * kTile + threadIdx.y;
  if (row < rows && column < kColumns) tile[threadIdx.y][threadIdx.x] = in[row * kColumns + column];
  __syncthreads();
  row = blockIdx.y * kTile + threadIdx.x, column = blockIdx.x * kTile + threadIdx.y;
  if (column < kColumns && row < rows) out[column * rows + row] = tile[threadIdx.x][threadIdx.y];
}

bool run(int n) {
  DeviceArray<int> in(std::vector<int>(n * kColumns, 9));
  DeviceArray<int> out(n * kColumns);
  transpose<<<dim3(2, (n + kTile - 1) / kTile), dim3(kTile, kTile)>>>(in.data(), out.data(), n);
  return out.to_host()[0] == 9;
}

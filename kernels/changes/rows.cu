// The length of each row of a sparse matrix, in two steps with a buffer between them.
__global__ void lengths(const int* offsets, int* buffer, int rows) {
  const int row = blockIdx.x * blockDim.x + threadIdx.x;
  if (row < rows) buffer[row] = offsets[row + 1] - offsets[row];
}

__global__ void clamp(const int* buffer, int* out, int rows) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < rows) out[i] = min(max(buffer[i], 0), 1);
}

bool run(int n) {
  DeviceArray<int> offsets(std::vector<int>(n + 1, 0));
  DeviceArray<int> buffer(n);
  DeviceArray<int> out(n);
  lengths<<<blocks_for(n), kBlock>>>(offsets.data(), buffer.data(), n);
  clamp<<<blocks_for(n), kBlock>>>(buffer.data(), out.data(), n);
  return out.to_host() == std::vector<int>(n, 0);
}

// The running maximum within each block.
__global__ void running_max(const int* in, int* out, int n) {
  extern __shared__ int row[];
  const int t = threadIdx.x, i = blockIdx.x * blockDim.x + t;
  row[t] = i < n ? in[i] : 0;
  __syncthreads();  // all have loaded
  for (int step = 1; step < blockDim.x; step *= 2) {
    const int earlier = t >= step ? row[t - step] : 0;
    __syncthreads();  // all have read
    row[t] = max(row[t], earlier);
    __syncthreads();  // all have written
  }
  if (i < n) out[i] = row[t];
}

bool run(int n) {
  DeviceArray<int> in(std::vector<int>(n, 4));
  DeviceArray<int> out(n);
  running_max<<<blocks_for(n), kBlock, kBlock * sizeof(int)>>>(in.data(), out.data(), n);
  return out.to_host() == std::vector<int>(n, 4);
}

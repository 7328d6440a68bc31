// The largest of each element and its neighbours, with a halo in dynamic shared memory.
__global__ void dilate(const int* in, int* out, int n) {
  extern __shared__ int tile[];
  const int t = threadIdx.x, i = blockIdx.x * blockDim.x + t;
  tile[t + 1] = i < n ? in[i] : 0;
  if (t == 0) tile[0] = i > 0 ? in[i - 1] : 0;
  if (t == blockDim.x - 1) tile[t + 2] = i + 1 < n ? in[i + 1] : 0;
  __syncthreads();
  if (i < n) out[i] = max(tile[t + 1], max(tile[t], tile[t + 2]));
}

bool run(int n) {
  DeviceArray<int> in(std::vector<int>(n, 5));
  DeviceArray<int> out(n);
  dilate<<<blocks_for(n), kBlock, (kBlock + 2) * sizeof(int)>>>(in.data(), out.data(), n);
  return out.to_host() == std::vector<int>(n, 5);
}

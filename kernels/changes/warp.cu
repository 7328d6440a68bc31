// Each lane takes the larger of its own element and its partner's.
__global__ void pair_max(const int* in, int* out, int n) {
  __shared__ int lanes[kBlock];
  const int t = threadIdx.x, i = blockIdx.x * blockDim.x + t;
  int value = i < n ? in[i] : 0;
  lanes[t] = value;
  __syncwarp();  // all have written
  value = max(value, lanes[t ^ 1]);
  __syncwarp();  // all have read
  lanes[t] = value;
  __syncwarp(0xFFFFFFFF);
  if (i < n) out[i] = lanes[t & ~1];
}

bool run(int n) {
  DeviceArray<int> in(std::vector<int>(n, 6));
  DeviceArray<int> out(n);
  pair_max<<<blocks_for(n), kBlock>>>(in.data(), out.data(), n);
  return out.to_host() == std::vector<int>(n, 6);
}

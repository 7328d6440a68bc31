// Each element less the one before it.
__global__ void difference(const int* in, int* out, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  const int before = i > 0 ? in[i - 1] : 0;
  out[i] = in[i] - before;
}

bool run(int n) {
  DeviceArray<int> in(std::vector<int>(n, 3));
  DeviceArray<int> out(n);
  difference<<<blocks_for(n), kBlock>>>(in.data(), out.data(), n);
  const auto got = out.to_host();
  return got[0] == 3 && std::count(got.begin(), got.end(), 0) == n - 1;
}

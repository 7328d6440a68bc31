// Counts values into bins, first in shared memory.
constexpr int kBins = 50;

__global__ void histogram(const int* in, int* bins, int n) {
  __shared__ int counts[kBins];
  const int t = threadIdx.x;
  if (t < kBins) counts[t] = 0;
  __syncthreads();  // all are zero
  for (int i = blockIdx.x * blockDim.x + t; i < n; i += gridDim.x * blockDim.x) atomicAdd(&counts[in[i] % kBins], 1);
  __syncthreads();  // all are counted
  if (t < kBins) atomicAdd(&bins[t], counts[t]);
}

bool run(int n) {
  DeviceArray<int> in(std::vector<int>(n, 3));
  DeviceArray<int> bins(kBins);
  CUDA_CHECK(cudaMemset(bins.data(), 0, kBins * sizeof(int)));
  histogram<<<2, kBlock>>>(in.data(), bins.data(), n);
  return bins.to_host()[3] == n;
}

// The largest element of each block, by a tree in shared memory.
__global__ void block_max(const int* in, int* out, int n) {
  __shared__ int tree[kBlock];
  const int t = threadIdx.x, i = blockIdx.x * blockDim.x + t;
  tree[t] = i < n ? in[i] : 0;
  __syncthreads();  // all have loaded
  for (int stride = kBlock / 2; stride > 0; stride /= 2) {
    if (t < stride) tree[t] = max(tree[t], tree[t + stride]);
    __syncthreads();  // the level is done
  }
  if (t == 0) out[blockIdx.x] = tree[0];
}

bool run(int n) {
  DeviceArray<int> in(std::vector<int>(n, 7));
  DeviceArray<int> out(blocks_for(n));
  block_max<<<blocks_for(n), kBlock>>>(in.data(), out.data(), n);
  return out.to_host()[0] == 7;
}

// The kernels of test_cupy.py, which compiles them at run time.

extern "C" __global__ void fill(int* out, int n, int value, int fixed) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (fixed && i >= n) return;
  out[i] = value;  // BUG: the last block has more threads than elements
}

extern "C" __global__ void warm(int* lines, long long stride) {
  lines[threadIdx.x * stride] = 0;  // BUG: the caller's stride reaches 64 GiB past the array
}

extern "C" __global__ void count_calls(int* counter) {
  *counter += 1;  // BUG: nobody set the counter to zero
}

#include <unistd.h>
#include <cstdio>
namespace ring {
__device__ __noinline__ long long now() { long long t; asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(t)); return t; }
__device__ __forceinline__ void spin(const volatile int* flag) {
  const long long end = now() + 20000000000LL;
  while (*flag == 0 && now() < end) {}
}
template <typename T, int N> __global__ void produce(const volatile int* flag) { spin(flag); }
__global__ void consume(const volatile int* flag) { spin(flag); }
}
int main(int argc, char**) {
  int* flag; cudaMalloc(&flag, 4); cudaMemset(flag, 0, 4); cudaDeviceSynchronize();
  if (argc > 1) { puts("idle"); fflush(stdout); sleep(20); return 0; }
  cudaFuncAttributes a; cudaFuncGetAttributes(&a, ring::consume);
  cudaStream_t s, t; cudaStreamCreate(&s); cudaStreamCreate(&t);
  ring::produce<float, 4><<<2, 64, 0, s>>>(flag);
  ring::consume<<<1, 32, 0, t>>>(flag);
  puts("launched"); fflush(stdout);
  cudaDeviceSynchronize();
}

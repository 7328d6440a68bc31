// The tests build this with one macro or another changed, and compare the fingerprints.
#include <cassert>
#include <cstdio>

#ifndef STORED
#define STORED 1
#endif
#ifndef FACTOR
#define FACTOR 3
#endif
#ifndef ENTRY
#define ENTRY 4
#endif
#ifndef WEIGHT
#define WEIGHT 8
#endif
#ifndef LITERAL
#define LITERAL 1.2345678912345
#endif
#ifndef TILE
#define TILE 64
#endif
#ifndef ZEROS
#define ZEROS 40
#endif
#ifndef FORMAT
#define FORMAT "%d\n"
#endif

#ifdef NEIGHBOUR
__device__ int counts[3] = {7, 8, 9};
extern "C" __global__ void neighbour(int* p) {
  extern __shared__ int dynamic[];
  dynamic[p[0]] = counts[p[1]];
  __syncthreads();
  printf("neighbour %d\n", dynamic[p[2]]);
}
#line 1000
#endif

__device__ int table[4] = {1, 2, 3, ENTRY};
__device__ int zeros[ZEROS];
__constant__ int weights[4] = {5, 6, 7, WEIGHT};

__device__ __noinline__ int inner(int x) { return x * FACTOR; }
__device__ __noinline__ int outer(int x) { return inner(x) + inner(x >> 1); }

namespace {
__global__ void unnamed(int* p) { p[threadIdx.x] = 2; }
}
void launch(int* p) { unnamed<<<1, 1>>>(p); }

extern "C" {
__global__ void stores(int* p) {
  if (threadIdx.x < p[0]) p[threadIdx.x] = STORED;
}
__global__ void calls(int* p) { p[threadIdx.x] = outer(p[0]); }
__global__ void looks_up(int* p) { p[threadIdx.x] = table[p[0]]; }
__global__ void counts_up(int* p) { zeros[p[0]]++; }
__global__ void weighs(int* p) { p[threadIdx.x] = weights[p[0]]; }
__global__ void scales(double* p) { p[threadIdx.x] *= LITERAL; }
__global__ void prints(int* p) { printf(FORMAT, p[0]); }
__global__ void asserts(int* p) { assert(p[0]); }
__global__ void tiles(int* p) {
  __shared__ int tile[TILE];
  tile[threadIdx.x] = p[0];
  __syncthreads();
  p[1] = tile[p[2]];
}
}

// The linker drops a kernel that host code never mentions.
void* mentioned[] = {(void*)stores, (void*)calls,  (void*)looks_up, (void*)counts_up, (void*)weighs,
                     (void*)scales, (void*)prints, (void*)asserts,  (void*)tiles,
#ifdef NEIGHBOUR
                     (void*)neighbour
#endif
};

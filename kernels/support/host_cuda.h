// Enough of CUDA to run the cascade on a CPU. A kernel's wild access hits a guard
// page, and from then on every call fails, as it does in a poisoned CUDA context.
#pragma once

#include <setjmp.h>
#include <signal.h>
#include <sys/mman.h>

#include <cstring>

#define __global__

enum cudaError_t { cudaSuccess = 0, cudaErrorMemoryAllocation = 2, cudaErrorIllegalAddress = 700 };
enum cudaMemcpyKind { cudaMemcpyHostToDevice, cudaMemcpyDeviceToHost };

struct Dim {
  int x;
};
inline Dim threadIdx, blockIdx, blockDim;

namespace host_cuda {

// Address space for one allocation and its guard pages: all that a 32-bit index into ints can reach.
constexpr size_t kReach = sizeof(int) << 32;

inline cudaError_t sticky = cudaSuccess;
inline sigjmp_buf on_fault;

}  // namespace host_cuda

inline const char* cudaGetErrorName(cudaError_t error) {
  switch (error) {
    case cudaErrorMemoryAllocation: return "cudaErrorMemoryAllocation";
    case cudaErrorIllegalAddress: return "cudaErrorIllegalAddress";
    default: return "cudaSuccess";
  }
}

inline const char* cudaGetErrorString(cudaError_t error) {
  switch (error) {
    case cudaErrorMemoryAllocation: return "out of memory";
    case cudaErrorIllegalAddress: return "an illegal memory access was encountered";
    default: return "no error";
  }
}

template <typename T>
cudaError_t cudaMalloc(T** out, size_t bytes) {
  if (host_cuda::sticky != cudaSuccess) return host_cuda::sticky;
  void* start = mmap(nullptr, host_cuda::kReach, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (start == MAP_FAILED || mprotect(start, bytes, PROT_READ | PROT_WRITE) != 0) return cudaErrorMemoryAllocation;
  *out = static_cast<T*>(start);
  return cudaSuccess;
}

inline cudaError_t cudaFree(void* start) {
  if (start != nullptr) munmap(start, host_cuda::kReach);
  return host_cuda::sticky;
}

inline cudaError_t cudaMemcpy(void* to, const void* from, size_t bytes, cudaMemcpyKind) {
  if (host_cuda::sticky == cudaSuccess) std::memcpy(to, from, bytes);
  return host_cuda::sticky;
}

inline cudaError_t cudaDeviceSynchronize() { return host_cuda::sticky; }

// Runs the kernel's threads one after another, up to the first that faults.
template <typename Kernel, typename... Args>
void launch(Kernel kernel, int blocks, int threads, Args... args) {
  if (host_cuda::sticky != cudaSuccess) return;
  const auto previous = signal(SIGSEGV, [](int) { siglongjmp(host_cuda::on_fault, 1); });
  if (sigsetjmp(host_cuda::on_fault, 1) == 0) {
    blockDim.x = threads;
    for (blockIdx.x = 0; blockIdx.x < blocks; blockIdx.x++) {
      for (threadIdx.x = 0; threadIdx.x < threads; threadIdx.x++) kernel(args...);
    }
  } else {
    host_cuda::sticky = cudaErrorIllegalAddress;
  }
  signal(SIGSEGV, previous);
}

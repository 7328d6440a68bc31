// What every test here shares: the switch for the fixes, error checks and device memory.
#pragma once

#include <cstdlib>
#include <stdexcept>
#include <string>
#include <vector>

#ifdef __CUDACC__
#include <cuda_runtime.h>

// The one spelling of a launch that both nvcc and the host build accept.
template <typename Kernel, typename... Args>
void launch(Kernel kernel, int blocks, int threads, Args... args) {
  kernel<<<blocks, threads>>>(args...);
}
#else
#include "host_cuda.h"
#endif

constexpr int kBlock = 256;

constexpr int blocks_for(int n) { return (n + kBlock - 1) / kBlock; }

inline bool env_is(const char* name, const std::string& value) {
  const char* set = std::getenv(name);
  return set != nullptr && set == value;
}

// Whether the planted bugs are switched off.
inline bool fixed() { return env_is("KERNELS_FIXED", "1"); }

inline void check_cuda(cudaError_t error, const std::string& call) {
  if (error != cudaSuccess) {
    throw std::runtime_error(call + ": " + cudaGetErrorName(error) + ": " + cudaGetErrorString(error));
  }
}

#define CUDA_CHECK(call) check_cuda(call, #call)

template <typename T>
class DeviceArray {
 public:
  // Leaves the elements uninitialised.
  explicit DeviceArray(size_t size) : size_(size) { CUDA_CHECK(cudaMalloc(&data_, bytes())); }

  explicit DeviceArray(const std::vector<T>& host) : DeviceArray(host.size()) {
    CUDA_CHECK(cudaMemcpy(data_, host.data(), bytes(), cudaMemcpyHostToDevice));
  }

  DeviceArray(const DeviceArray&) = delete;
  DeviceArray& operator=(const DeviceArray&) = delete;
  ~DeviceArray() { cudaFree(data_); }

  T* data() const { return data_; }

  // Waits for the kernels launched so far, and throws if one of them faulted.
  std::vector<T> to_host() const {
    std::vector<T> host(size_);
    CUDA_CHECK(cudaDeviceSynchronize());
    CUDA_CHECK(cudaMemcpy(host.data(), data_, bytes(), cudaMemcpyDeviceToHost));
    return host;
  }

 private:
  size_t bytes() const { return size_ * sizeof(T); }

  T* data_ = nullptr;
  size_t size_;
};

// A kernel's fault surfaces in a destructor's cudaFreeHost, as an abort with a
// mangled backtrace in which the kernel does not appear.
#include <execinfo.h>
#include <gtest/gtest.h>
#include <unistd.h>

#include <cstdint>
#include <cstdio>

#include "support/device.h"

namespace cluster {

// Labels a point of no cluster. As an index it lands 16 GiB past the array.
constexpr uint32_t kNoise = UINT32_MAX;

__global__ void cluster_sizes(int* out, const int* sizes, const uint32_t* labels, bool fixed) {
  const uint32_t label = labels[threadIdx.x];
  out[threadIdx.x] = fixed && label == kNoise ? 0 : sizes[label];  // BUG: noise is taken for a cluster
}

[[noreturn]] void abort_with_backtrace(const char* call, cudaError_t error) {
  std::fprintf(stderr, "CUDA error in %s: %s: %s\n", call, cudaGetErrorName(error), cudaGetErrorString(error));
  void* frames[64];
  backtrace_symbols_fd(frames, backtrace(frames, 64), STDERR_FILENO);
  std::abort();
}

template <typename T>
class PinnedBuffer {
 public:
  explicit PinnedBuffer(const std::vector<T>& values) {
    CUDA_CHECK(cudaMallocHost(&data_, values.size() * sizeof(T)));
    std::copy(values.begin(), values.end(), data_);
  }

  PinnedBuffer(const PinnedBuffer&) = delete;
  PinnedBuffer& operator=(const PinnedBuffer&) = delete;

  // cudaFreeHost waits for the device, so it is the first call to hear of the fault.
  ~PinnedBuffer() {
    if (const cudaError_t error = cudaFreeHost(data_)) abort_with_backtrace("cudaFreeHost", error);
  }

  const T* data() const { return data_; }

 private:
  T* data_ = nullptr;
};

std::vector<int> size_of_own_cluster(const std::vector<uint32_t>& labels, const std::vector<int>& sizes) {
  DeviceArray<int> device_sizes(sizes), out(labels.size());
  {
    PinnedBuffer<uint32_t> staged(labels);
    cluster_sizes<<<1, labels.size()>>>(out.data(), device_sizes.data(), staged.data(), fixed());
  }
  return out.to_host();
}

}  // namespace cluster

TEST(Cluster, WithNoise) {
  EXPECT_EQ(cluster::size_of_own_cluster({0, 1, 0, cluster::kNoise}, {2, 1}), (std::vector<int>{2, 1, 2, 0}));
}

TEST(Cluster, WithoutNoise) {
  EXPECT_EQ(cluster::size_of_own_cluster({0, 1, 0}, {2, 1}), (std::vector<int>{2, 1, 2}));
}

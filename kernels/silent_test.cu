// Faults that a plain run passes over: each of these tests gets the result that it expects, and exits 0.
#include <gtest/gtest.h>

#include "support/device.h"

namespace silent {

// The last difference is never looked at.
__global__ void differences(int* out, const int* in, int n, bool fixed) {
  const int i = threadIdx.x;
  if (i < (fixed ? n - 1 : n)) out[i] = in[i + 1] - in[i];  // BUG: the last thread reads one element past the end
}

__global__ void offsets(int* out, int n, bool fixed) {
  for (int i = threadIdx.x; i < (fixed ? n : n + 1); i += blockDim.x) {
    out[i] = 2 * i;  // BUG: writes the total as well, for which there is no room
  }
}

__global__ void sum_by_scratch(int* out, int* scratch) {
  scratch[threadIdx.x] = 1;  // BUG: the caller has freed the scratch space
  const int count = __syncthreads_count(true);
  if (threadIdx.x == 0) *out = count;
}

__global__ void clamp_negatives(int* values, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) values[i] = max(values[i], 0);
}

__global__ void log_later(int* log, size_t at, long long cycles) {
  for (const long long began = clock64(); clock64() - began < cycles;) {
  }
  log[at] = 1;  // BUG: the caller's position is 64 GiB past the log
}

}  // namespace silent

static void expect_no_differences(int n) {
  DeviceArray<int> in(std::vector<int>(n, 5)), out(n);
  silent::differences<<<1, kBlock>>>(out.data(), in.data(), n, fixed());
  std::vector<int> got = out.to_host();
  got.pop_back();
  EXPECT_EQ(got, std::vector<int>(n - 1, 0));
}

TEST(Silent, ReadPastEnd) { expect_no_differences(kBlock); }

// The array's size is no multiple of 16 bytes, so the stray read stays within what alignment leaves over.
TEST(Silent, ReadPastOddEnd) { expect_no_differences(kBlock - 6); }

TEST(Silent, WritePastEnd) {
  const int n = 250;
  DeviceArray<int> out(n);
  silent::offsets<<<1, kBlock>>>(out.data(), n, fixed());
  EXPECT_EQ(out.to_host().back(), 2 * (n - 1));
}

// After so many frees, the guard checks padding with a kernel of its own.
TEST(Silent, WriteAfterManyFrees) {
  for (int n = 1; n <= 2000; n++) ASSERT_EQ(DeviceArray<int>(std::vector<int>(n, n)).to_host().back(), n);
  const int n = 250;
  DeviceArray<int> out(n);
  silent::offsets<<<1, kBlock>>>(out.data(), n, fixed());
  EXPECT_EQ(out.to_host().back(), 2 * (n - 1));
}

// The driver keeps the freed memory mapped, since the result lies in the same page.
TEST(Silent, UseAfterFree) {
  DeviceArray<int> out(1);
  int* scratch;
  CUDA_CHECK(cudaMalloc(&scratch, kBlock * sizeof(int)));
  if (!fixed()) CUDA_CHECK(cudaFree(scratch));
  silent::sum_by_scratch<<<1, kBlock>>>(out.data(), scratch);
  EXPECT_EQ(out.to_host()[0], kBlock);
  if (fixed()) CUDA_CHECK(cudaFree(scratch));
}

// The input needs no clamping, so nothing shows that the kernel didn't run.
TEST(Silent, LaunchNeverRan) {
  const int n = 2000;
  const std::vector<int> positive(n, 3);
  DeviceArray<int> values(positive);
  const int threads = fixed() ? kBlock : n;
  silent::clamp_negatives<<<(n + threads - 1) / threads, threads>>>(values.data(), n);  // BUG: over 1,024 threads
  EXPECT_EQ(values.to_host(), positive);
}

// The kernel takes a few tenths of a second to reach its fault, by when a plain process has gone.
TEST(Silent, FaultAfterLastLine) {
  int* log;  // never freed, since cudaFree would wait for the kernel
  CUDA_CHECK(cudaMalloc(&log, sizeof(int)));
  silent::log_later<<<1, 1>>>(log, fixed() ? 0 : size_t{1} << 34, 500'000'000);
  EXPECT_EQ(cudaGetLastError(), cudaSuccess);
}

// Each test lacks one wait, and passes because the work that nothing waits for wins its race.
#include <gtest/gtest.h>

#include <algorithm>
#include <chrono>
#include <thread>

#include "support/device.h"

namespace pipeline {

constexpr int kCount = 1024;
constexpr size_t kBytes = kCount * sizeof(int);
constexpr int kBlocks = blocks_for(kCount);

__global__ void fill(int* out, int value) { out[blockIdx.x * blockDim.x + threadIdx.x] = value; }

__global__ void add(int* sum, const int* term) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  sum[i] += term[i];
}

std::vector<int> all(int value) { return std::vector<int>(kCount, value); }

// Stands for what a program does on the host between two steps, which gives the first its head start.
void host_work() { std::this_thread::sleep_for(std::chrono::milliseconds(5)); }

cudaStream_t new_stream() {
  cudaStream_t stream;
  CUDA_CHECK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  return stream;
}

cudaEvent_t record(cudaStream_t stream) {
  cudaEvent_t event;
  CUDA_CHECK(cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
  CUDA_CHECK(cudaEventRecord(event, stream));
  return event;
}

void wait_for(cudaStream_t producer, cudaStream_t consumer) {
  CUDA_CHECK(cudaStreamWaitEvent(consumer, record(producer)));
}

// Every test starts with two arrays of zeros, two streams, a pinned buffer and an idle GPU.
class MissingWait : public testing::Test {
 protected:
  MissingWait() {
    CUDA_CHECK(cudaMallocHost(&pinned, kBytes));
    std::fill_n(pinned, kCount, 0);
    // A kernel is loaded at its first launch, which waits for the whole GPU.
    fill<<<kBlocks, kBlock>>>(term, 0);
    add<<<kBlocks, kBlock>>>(sum, term);
    CUDA_CHECK(cudaDeviceSynchronize());
  }

  ~MissingWait() override { cudaFreeHost(pinned); }

  std::vector<int> result() const { return sums.to_host(); }
  std::vector<int> in_pinned() const { return {pinned, pinned + kCount}; }

  DeviceArray<int> terms{all(0)}, sums{all(0)};
  int *term = terms.data(), *sum = sums.data(), *pinned = nullptr;
  cudaStream_t first = new_stream(), second = new_stream();
};

TEST_F(MissingWait, ReadAfterWrite) {
  fill<<<kBlocks, kBlock, 0, first>>>(term, 7);  // BUG: the second stream reads it
  if (fixed()) wait_for(first, second);
  host_work();
  add<<<kBlocks, kBlock, 0, second>>>(sum, term);
  EXPECT_EQ(result(), all(7));
}

TEST_F(MissingWait, WriteAfterRead) {
  fill<<<kBlocks, kBlock, 0, first>>>(term, 7);
  wait_for(first, second);
  add<<<kBlocks, kBlock, 0, second>>>(sum, term);  // BUG: the first stream overwrites its input
  if (fixed()) wait_for(second, first);
  host_work();
  fill<<<kBlocks, kBlock, 0, first>>>(term, 8);
  EXPECT_EQ(result(), all(7));
}

TEST_F(MissingWait, EventRecordedTooEarly) {
  fill<<<kBlocks, kBlock, 0, first>>>(sum, 1);
  cudaEvent_t ready = record(first);
  fill<<<kBlocks, kBlock, 0, first>>>(term, 7);  // BUG: it comes after the event
  if (fixed()) ready = record(first);
  host_work();
  CUDA_CHECK(cudaStreamWaitEvent(second, ready));
  add<<<kBlocks, kBlock, 0, second>>>(sum, term);
  EXPECT_EQ(result(), all(8));
}

TEST_F(MissingWait, ClearedInAnotherStream) {
  CUDA_CHECK(cudaMemsetAsync(sum, 0, kBytes, fixed() ? second : first));  // BUG: it may wipe out the result
  host_work();
  fill<<<kBlocks, kBlock, 0, second>>>(sum, 7);
  EXPECT_EQ(result(), all(7));
}

TEST_F(MissingWait, DefaultStreamWrites) {
  fill<<<kBlocks, kBlock>>>(term, 7);  // BUG: a non-blocking stream does not wait for the default one
  if (fixed()) wait_for(cudaStreamLegacy, first);
  host_work();
  add<<<kBlocks, kBlock, 0, first>>>(sum, term);
  EXPECT_EQ(result(), all(7));
}

TEST_F(MissingWait, DefaultStreamReads) {
  std::vector<int> host(kCount);
  fill<<<kBlocks, kBlock, 0, first>>>(sum, 7);  // BUG: cudaMemcpy does not wait for a non-blocking stream
  if (fixed()) CUDA_CHECK(cudaStreamSynchronize(first));
  host_work();
  CUDA_CHECK(cudaMemcpy(host.data(), sum, kBytes, cudaMemcpyDeviceToHost));
  EXPECT_EQ(host, all(7));
}

TEST_F(MissingWait, PerThreadStreams) {
  cudaEvent_t filled = nullptr;
  fill<<<kBlocks, kBlock, 0, cudaStreamPerThread>>>(term, 7);  // BUG: the other thread has its own default stream
  if (fixed()) filled = record(cudaStreamPerThread);
  host_work();
  std::thread([&] {
    if (filled) CUDA_CHECK(cudaStreamWaitEvent(cudaStreamPerThread, filled));
    add<<<kBlocks, kBlock, 0, cudaStreamPerThread>>>(sum, term);
    CUDA_CHECK(cudaStreamSynchronize(cudaStreamPerThread));
  }).join();
  EXPECT_EQ(result(), all(7));
}

TEST_F(MissingWait, HostReadsDownload) {
  fill<<<kBlocks, kBlock, 0, first>>>(sum, 7);
  CUDA_CHECK(cudaMemcpyAsync(pinned, sum, kBytes, cudaMemcpyDeviceToHost, first));  // BUG: the host reads it
  if (fixed()) CUDA_CHECK(cudaStreamSynchronize(first));
  host_work();
  EXPECT_EQ(in_pinned(), all(7));
}

TEST_F(MissingWait, HostReusesUpload) {
  std::fill_n(pinned, kCount, 7);
  CUDA_CHECK(cudaMemcpyAsync(sum, pinned, kBytes, cudaMemcpyHostToDevice, first));  // BUG: the host refills it
  if (fixed()) CUDA_CHECK(cudaStreamSynchronize(first));
  host_work();
  std::fill_n(pinned, kCount, 8);
  EXPECT_EQ(result(), all(7));
}

TEST_F(MissingWait, HostWaitsForTheWrongStream) {
  fill<<<kBlocks, kBlock, 0, first>>>(sum, 7);
  wait_for(first, second);
  CUDA_CHECK(cudaMemcpyAsync(pinned, sum, kBytes, cudaMemcpyDeviceToHost, second));  // BUG: it is in the second
  CUDA_CHECK(cudaStreamSynchronize(fixed() ? second : first));
  host_work();
  EXPECT_EQ(in_pinned(), all(7));
}

// As in pytorch/gloo#97.
TEST_F(MissingWait, PageableCopy) {
  CUDA_CHECK(cudaMemcpy(term, all(7).data(), kBytes, cudaMemcpyHostToDevice));  // BUG: it returns before it arrives
  if (fixed()) CUDA_CHECK(cudaStreamSynchronize(cudaStreamLegacy));
  host_work();
  add<<<kBlocks, kBlock, 0, first>>>(sum, term);
  EXPECT_EQ(result(), all(7));
}

// As in NVIDIA/cuda-python#1550. The driver sends a large copy in pieces, and returns with the last still on its way.
TEST_F(MissingWait, LargePageableCopy) {
  const std::vector<int> host(4 << 20, 7);
  const DeviceArray<int> large(host.size());
  const size_t bytes = host.size() * sizeof(int);
  CUDA_CHECK(cudaMemcpy(large.data(), host.data(), bytes, cudaMemcpyHostToDevice));  // BUG: its end arrives late
  if (fixed()) CUDA_CHECK(cudaStreamSynchronize(cudaStreamLegacy));
  host_work();
  add<<<kBlocks, kBlock, 0, first>>>(sum, large.data() + host.size() - kCount);
  EXPECT_EQ(result(), all(7));
}

TEST_F(MissingWait, FreedWhileInUse) {
  int* scratch;
  CUDA_CHECK(cudaMallocAsync(&scratch, kBytes, first));
  fill<<<kBlocks, kBlock, 0, first>>>(scratch, 7);
  wait_for(first, second);
  add<<<kBlocks, kBlock, 0, second>>>(sum, scratch);  // BUG: the first stream frees its input, and gets it again
  if (fixed()) wait_for(second, first);
  host_work();
  CUDA_CHECK(cudaFreeAsync(scratch, first));
  CUDA_CHECK(cudaMallocAsync(&scratch, kBytes, first));
  fill<<<kBlocks, kBlock, 0, first>>>(scratch, 8);
  CUDA_CHECK(cudaFreeAsync(scratch, first));
  EXPECT_EQ(result(), all(7));
}

TEST_F(MissingWait, ThirdStreamWaitsForOne) {
  const cudaStream_t third = new_stream();
  fill<<<kBlocks, kBlock, 0, first>>>(term, 7);  // BUG: the third stream waits only for the second
  fill<<<kBlocks, kBlock, 0, second>>>(sum, 1);
  wait_for(second, third);
  if (fixed()) wait_for(first, third);
  host_work();
  add<<<kBlocks, kBlock, 0, third>>>(sum, term);
  EXPECT_EQ(result(), all(8));
}

TEST_F(MissingWait, LastOfFourWorkers) {
  std::vector<cudaStream_t> workers;
  for (int block = 0; block < kBlocks; block++) {
    workers.push_back(new_stream());
    fill<<<1, kBlock, 0, workers.back()>>>(term + (block * kBlock), 7);  // BUG: the loop below stops one short
  }
  for (int block = 0; block < (fixed() ? kBlocks : kBlocks - 1); block++) wait_for(workers[block], first);
  host_work();
  add<<<kBlocks, kBlock, 0, first>>>(sum, term);
  EXPECT_EQ(result(), all(7));
}

TEST_F(MissingWait, GraphInAnotherStream) {
  cudaGraph_t graph;
  cudaGraphExec_t runnable;
  CUDA_CHECK(cudaStreamBeginCapture(first, cudaStreamCaptureModeGlobal));
  fill<<<kBlocks, kBlock, 0, first>>>(term, 7);
  CUDA_CHECK(cudaStreamEndCapture(first, &graph));
  CUDA_CHECK(cudaGraphInstantiateWithFlags(&runnable, graph, 0));
  CUDA_CHECK(cudaGraphLaunch(runnable, fixed() ? second : first));  // BUG: the second stream reads its output
  host_work();
  add<<<kBlocks, kBlock, 0, second>>>(sum, term);
  EXPECT_EQ(result(), all(7));
}

TEST_F(MissingWait, AfterManySteps) {
  constexpr int kSteps = 2000;
  fill<<<kBlocks, kBlock, 0, first>>>(term, 1);
  for (int step = 1; step <= kSteps; step++) {
    add<<<kBlocks, kBlock, 0, first>>>(sum, term);
    if (step % 100 == 0) CUDA_CHECK(cudaStreamSynchronize(first));
  }
  CUDA_CHECK(cudaMemcpyAsync(pinned, sum, kBytes, cudaMemcpyDeviceToHost, first));  // BUG: the host reads it
  if (fixed()) CUDA_CHECK(cudaStreamSynchronize(first));
  host_work();
  EXPECT_EQ(in_pinned(), all(kSteps));
}

}  // namespace pipeline

// The kernel of hung_test.cu and of test_hung.py. It gives up after a minute, so that it can't
// hold a GPU for good.

namespace handshake {

__global__ void wait_for_flag(const volatile int* flag) {
  long long now;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
  const long long end = now + 60000000000LL;  // in nanoseconds
  while (*flag == 0 && now < end) asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));  // BUG: nobody sets it
}

}  // namespace handshake

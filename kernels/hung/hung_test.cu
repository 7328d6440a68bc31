// A kernel waits for a flag that the host never sets.
#include <gtest/gtest.h>

#include "../support/device.h"
#include "wait_for_flag.cu"

int handshake_with(int value) {
  const DeviceArray<int> flag(std::vector<int>{value});
  launch(handshake::wait_for_flag, 1, 1, flag.data());
  return flag.to_host()[0];
}

TEST(Handshake, Answered) { EXPECT_EQ(handshake_with(1), 1); }

TEST(Handshake, Ignored) { EXPECT_EQ(handshake_with(fixed() ? 1 : 0), 1); }

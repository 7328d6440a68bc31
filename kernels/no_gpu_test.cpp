// No bug: tests that never call CUDA, and so leave the sanitizer with nothing to report on.
#include <gtest/gtest.h>

#include "support/device.h"

TEST(Host, RoundsBlocksUp) {
  EXPECT_EQ(blocks_for(kBlock), 1);
  EXPECT_EQ(blocks_for(kBlock + 1), 2);
}

TEST(Host, Skipped) { GTEST_SKIP() << "shows how a skip is reported"; }

// Reports from a third-party library: alone, and in front of a bug of our own.
#include <gtest/gtest.h>

#include "support/overrun.h"
#include "thirdparty/vendor.h"

constexpr int kAbsentDevice = 99;

TEST(Vendor, HarmlessReport) {
  EXPECT_TRUE(vendor::has_device(0));
  EXPECT_FALSE(vendor::has_device(kAbsentDevice));
}

// The sanitizer prints only its first 100 reports, and ours is number 1,001.
TEST(Vendor, BugAfterThousandReports) {
  ASSERT_TRUE(vendor::has_device(0));
  for (int i = 0; i < 500; i++) ASSERT_FALSE(vendor::has_device(kAbsentDevice));
  expect_fill();
}

// Under memcheck the library's overrun kills the context, so ours is seen only if its kernel is skipped.
TEST(Vendor, BugAfterOverrun) {
  const int n = 250;
  DeviceArray<int> values(std::vector<int>(n, 21));
  vendor::twice(values.data(), n);
  EXPECT_EQ(values.to_host(), std::vector<int>(n, 42));
  expect_fill();
}

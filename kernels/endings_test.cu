// Tests that overrun a buffer and then end badly. The finding must outlive the process.
#include <gtest/gtest.h>

#include <chrono>
#include <csignal>
#include <thread>

#include "support/overrun.h"

TEST(Overrun, ThenHangs) {
  expect_fill();
  if (!fixed()) std::this_thread::sleep_for(std::chrono::minutes(1));
}

TEST(Overrun, ThenSegfaults) {
  expect_fill();
  if (!fixed()) std::raise(SIGSEGV);
}

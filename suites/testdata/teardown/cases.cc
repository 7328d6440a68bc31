// Tests whose suite or environment finds, as it is torn down, what they left behind.
#include <gtest/gtest.h>

bool leaked_in_suite, leaked_in_environment;

struct Pool : testing::Test {
  static void TearDownTestSuite() { EXPECT_FALSE(leaked_in_suite) << "in the suite"; }
};
TEST_F(Pool, Leaks) { leaked_in_suite = true; }
TEST_F(Pool, Skips) { GTEST_SKIP(); }
TEST_F(Pool, Fails) { FAIL(); }
TEST_F(Pool, Last) {}

struct Environment : testing::Environment {
  void TearDown() override { EXPECT_FALSE(leaked_in_environment) << "in the environment"; }
};
const auto* environment = testing::AddGlobalTestEnvironment(new Environment);
TEST(Global, Leaks) { leaked_in_environment = true; }
TEST(Global, Last) {}

struct BadSetUp : testing::Test {
  static void SetUpTestSuite() { FAIL(); }
};
TEST_F(BadSetUp, Inside) {}

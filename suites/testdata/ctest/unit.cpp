#include <gtest/gtest.h>

#include <cstdio>
#include <cstdlib>
#include <string>

extern char** environ;

TEST(Math, Adds) { EXPECT_EQ(1 + 1, 2); }
TEST(Math, Skips) { GTEST_SKIP() << "no GPU"; }
TEST(Math, DISABLED_Later) { FAIL(); }

TEST(Bad, Fails) { EXPECT_EQ(1 + 1, 3); }
TEST(Bad, Aborts) { std::abort(); }

TEST(Odd, SaysFailed) { std::puts("check  FAILED  on rank 1"); }
TEST(Odd, Exits77) { std::exit(77); }
TEST(Odd, Exits0) { std::exit(0); }

TEST(Env, Prints) {
  for (char** pair = environ; *pair; pair++) std::puts(*pair);
}

int main(int argc, char** argv) {
  if (std::getenv("UNIT_NO_DEVICE")) return 77;
  testing::InitGoogleTest(&argc, argv);
  return RUN_ALL_TESTS();
}

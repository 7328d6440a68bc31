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

struct Named : testing::Test {
  explicit Named(bool passes) : passes(passes) {}
  void TestBody() override { EXPECT_TRUE(passes); }
  bool passes;
};

void register_named(const char* variable, bool passes) {
  if (const char* name = std::getenv(variable))
    testing::RegisterTest("Named", name, nullptr, nullptr, __FILE__, __LINE__, [=] { return new Named(passes); });
}

int main(int argc, char** argv) {
  if (std::getenv("UNIT_NO_DEVICE")) return 77;
  register_named("FAILING_NAME", false);
  register_named("PASSING_NAME", true);
  testing::InitGoogleTest(&argc, argv);
  return RUN_ALL_TESTS();
}

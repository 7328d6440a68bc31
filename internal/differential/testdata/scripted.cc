// A real gtest program that reads its tests from the file PROGRAM.steps, so that one compilation serves every project.
// A line is "OWNER PART STEP...". The owner is a test, a suite or "program"; the part is setup, body or teardown.
#include <gtest/gtest.h>

#include <fstream>
#include <map>

extern "C" {
#include "steps.h"
}

namespace {

std::map<std::string, std::string> script;

void Act(const std::string& owner, const std::string& part) {
  const outcome got = act(script[owner + " " + part].c_str());
  if (got == SKIPPED) GTEST_SKIP();
  if (got == FAILED) FAIL() << "in the " << part << " of " << owner;
}

std::string CurrentSuite() { return testing::UnitTest::GetInstance()->current_test_suite()->name(); }

struct Scripted : testing::Test {
  explicit Scripted(std::string name) : name(name) {}
  static void SetUpTestSuite() { Act(CurrentSuite(), "setup"); }
  static void TearDownTestSuite() { Act(CurrentSuite(), "teardown"); }
  void SetUp() override { Act(name, "setup"); }
  void TestBody() override { Act(name, "body"); }
  void TearDown() override { Act(name, "teardown"); }
  std::string name;
};

struct Global : testing::Environment {
  void SetUp() override { Act("program", "setup"); }
  void TearDown() override { Act("program", "teardown"); }
};

}  // namespace

int main(int argc, char** argv) {
  std::ifstream file(std::string(argv[0]) + ".steps");
  for (std::string owner, part; file >> owner >> part;) {
    getline(file, script[owner + " " + part]);
    if (const size_t dot = owner.find('.'); dot != std::string::npos && part == "body") {
      testing::RegisterTest(owner.substr(0, dot).c_str(), owner.substr(dot + 1).c_str(), nullptr, nullptr, __FILE__,
                            __LINE__, [=]() -> Scripted* { return new Scripted(owner); });
    }
  }
  if (act(script["program body"].c_str()) == FAILED) return 1;
  testing::InitGoogleTest(&argc, argv);
  testing::AddGlobalTestEnvironment(new Global);
  return RUN_ALL_TESTS();
}

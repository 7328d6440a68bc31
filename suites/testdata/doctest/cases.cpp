#include <doctest/doctest.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <stdexcept>

// Each case of this kind prints its line, which shows how many cases a process ran.
#define RAN std::printf("ran %d\n", __LINE__)

TEST_CASE("sort") { RAN; }
TEST_CASE("Sort") { RAN; }
TEST_CASE("sort, then scan") { RAN; }
TEST_CASE("sort*") { RAN; }
TEST_CASE("sor?") { RAN; }
TEST_CASE("*") { RAN; }
TEST_CASE("") { RAN; }
TEST_CASE("bell\a") { RAN; }
TEST_CASE("--help") { RAN; }
TEST_CASE("a\\b/c <größe> & \"d\"") { RAN; }
TEST_CASE_TEMPLATE("typed", T, int, char*) { RAN; }

TEST_SUITE("host") {
  TEST_CASE("twin" * doctest::skip()) { RAN; }
  TEST_CASE("twin") { RAN; }
}
TEST_SUITE("device") {
  TEST_CASE("twin") {
    RAN;
    FAIL("on the device");
  }
}

TEST_CASE("fails") {
  const int two = 2;
  SUBCASE("products") { CHECK(two * two == 4); }
  SUBCASE("sums") {
    INFO("adding up");
    CHECK(two == 3);
  }
}
TEST_CASE("throws") { throw std::runtime_error("thrown"); }
TEST_CASE("warns") {
  MESSAGE("no GPU here");
  WARN(false);
}
TEST_CASE("segfaults") {
  SUBCASE("deep") { std::raise(SIGSEGV); }
}
TEST_CASE("exits") { std::exit(0); }
TEST_CASE("aborts at exit") { std::atexit(std::abort); }
TEST_CASE("its child aborts") {
  if (fork() == 0) std::abort();
  wait(nullptr);
}

TEST_CASE("skipped" * doctest::skip()) { FAIL("it ran"); }
TEST_CASE("skipped later" * doctest::skip(std::getenv("LISTING") == nullptr)) { FAIL("it ran"); }
TEST_CASE("should fail" * doctest::should_fail()) { CHECK(false); }
TEST_CASE("should fail but passes" * doctest::should_fail()) {}
TEST_CASE("should fail but crashes" * doctest::should_fail()) { std::abort(); }
TEST_CASE("may fail" * doctest::may_fail()) { CHECK(false); }
TEST_CASE("fails once" * doctest::expected_failures(1)) { CHECK(false); }
TEST_CASE("fails too seldom" * doctest::expected_failures(2)) { CHECK(false); }
TEST_CASE("never unwinds") {
  struct Stuck {
    ~Stuck() { _exit(0); }
  } stuck;
  REQUIRE(false);
}
TEST_CASE("is stopped") { std::raise(SIGTERM); }
TEST_CASE("slow" * doctest::timeout(0.001)) { usleep(5000); }

// Every way that a Catch2 test can be named, or end. It builds with v2 and v3.
#ifdef CATCH2_V3
#include <catch2/catch_test_macros.hpp>
#else
#include <catch2/catch.hpp>
#endif

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <iostream>
#include <stdexcept>

static const int banner = std::fputs(std::getenv("BANNER") ? std::getenv("BANNER") : "", stdout);

TEST_CASE("passes", "[fast][small-mem]") { CHECK(1 + 1 == 2); }
TEST_CASE("passes too", "[fast]") {}
TEST_CASE("prints", "[small-mem]") {
  std::printf("<not xml> \x1b[0m & noise\n");
  std::cout << "through cout" << std::endl;
}
TEST_CASE("hidden", "[.][manual]") {}

TEST_CASE("a, [b] \"c\" \\d ~e *", "[name]") {}
TEST_CASE("one, [two]", "[name][comma]") {}
TEST_CASE("*", "[name]") {}
TEST_CASE("fail*", "[name]") {}
TEST_CASE("~passes", "[name]") {}
TEST_CASE("-dash", "[name]") {}
TEST_CASE("#hash", "[name]") {}
TEST_CASE("exclude:passes", "[name]") {}
TEST_CASE("größe <T> & co; 'x'", "[name]") {}
TEST_CASE("a name that is long enough for a listing to wrap it at eighty columns, and then "
          "goes on for a good while",
          "[name][a tag that is so long that it has to be wrapped as well, somewhere in its middle]") {}

TEST_CASE("twin", "[twin]") {}
TEST_CASE("Twin", "[twin]") { FAIL("the capital twin"); }

TEST_CASE("fails", "[bad]") {
  SECTION("fine") { CHECK(true); }
  SECTION("sums") {
    INFO("adding up");
    int two = 2;
    CHECK(two == 3);
  }
}
TEST_CASE("throws", "[bad]") { throw std::runtime_error("out of luck"); }
TEST_CASE("segfaults", "[bad][fatal]") { std::raise(SIGSEGV); }
TEST_CASE("exits", "[bad][fatal]") { std::_Exit(0); }
TEST_CASE("aborts at exit", "[bad][fatal]") { std::atexit(std::abort); }

TEST_CASE("should fail", "[!shouldfail]") { CHECK(false); }
TEST_CASE("should fail but passes", "[!shouldfail][bad]") { CHECK(true); }
TEST_CASE("may fail", "[!mayfail]") { CHECK(false); }
TEST_CASE("fails harmlessly") {
  CHECK_NOFAIL(false);
  CHECKED_ELSE(true) {}
}

#ifdef CATCH2_V3
TEST_CASE("skips") { SKIP("no GPU"); }

TEST_CASE("namesake", "[host]") {}
TEST_CASE("namesake", "[host][wide]") { FAIL("the wide namesake"); }
TEST_CASE("namesake", "[device]") {}
TEST_CASE("shown", "[io]") {}
TEST_CASE("shown", "[.][io]") { FAIL("the hidden namesake"); }
#endif

static const bool registered = [] {
  if (const char* name = std::getenv("FAILING_NAME")) { REGISTER_TEST_CASE(+[] { FAIL(); }, name, "[named]"); }
  if (const char* name = std::getenv("PASSING_NAME")) { REGISTER_TEST_CASE(+[] {}, name, "[named]"); }
  return true;
}();

TEST_CASE(" one blank") {}
TEST_CASE("  two blanks") {}
TEST_CASE("    four blanks", "[indented]") {}

#include <unistd.h>

#include <boost/test/data/test_case.hpp>
#include <boost/test/unit_test.hpp>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <stdexcept>
#include <tuple>

namespace utf = boost::unit_test;

// Each case of this kind prints its name, which shows what a process ran.
#define RAN std::printf("ran %s\n", utf::framework::current_test_case().full_name().c_str())

static boost::test_tools::assertion_result Never(utf::test_unit_id) {
  boost::test_tools::assertion_result result(false);
  result.message() << "no GPU";
  return result;
}
static void Throw() { throw std::runtime_error("thrown"); }

BOOST_AUTO_TEST_SUITE(good, *utf::label("fast"))
BOOST_AUTO_TEST_CASE(sort) { RAN; }
BOOST_AUTO_TEST_CASE(sort_more, *utf::label("big")) { RAN; }
BOOST_AUTO_TEST_CASE(off, *utf::disabled()) { RAN; }
BOOST_AUTO_TEST_CASE(after_off, *utf::depends_on("good/off")) { RAN; }
BOOST_AUTO_TEST_CASE(after_sort, *utf::depends_on("good/sort")) { RAN; }
using Types = std::tuple<unsigned int, std::pair<int, char*>>;
BOOST_AUTO_TEST_CASE_TEMPLATE(copy, T, Types) { RAN; }
BOOST_AUTO_TEST_SUITE(inner)
BOOST_AUTO_TEST_CASE(sort) { RAN; }
BOOST_AUTO_TEST_SUITE_END()
BOOST_AUTO_TEST_SUITE_END()

BOOST_DATA_TEST_CASE(sizes, utf::data::xrange(2), size) { BOOST_CHECK_EQUAL(size, 0); }
BOOST_AUTO_TEST_CASE(fails) { BOOST_CHECK(false); }
BOOST_AUTO_TEST_CASE(after_failure, *utf::depends_on("fails")) {}
BOOST_AUTO_TEST_CASE(expected, *utf::expected_failures(1)) { BOOST_CHECK(false); }
BOOST_AUTO_TEST_CASE(throws) { Throw(); }
BOOST_AUTO_TEST_CASE(segfaults) { std::raise(SIGSEGV); }
BOOST_AUTO_TEST_CASE(after_crash, *utf::depends_on("segfaults")) {}
BOOST_AUTO_TEST_CASE(aborts) { std::abort(); }
BOOST_AUTO_TEST_CASE(aborts_at_exit) { std::atexit(std::abort); }
BOOST_AUTO_TEST_CASE(exits) { std::exit(77); }
BOOST_AUTO_TEST_CASE(slow, *utf::timeout(1)) { sleep(60); }
BOOST_AUTO_TEST_CASE(unmet, *utf::precondition(Never)) {}
BOOST_AUTO_TEST_CASE(own_arguments) { BOOST_CHECK_EQUAL(utf::framework::master_test_suite().argc, 2); }

BOOST_AUTO_TEST_SUITE(unmet_suite, *utf::precondition(Never))
BOOST_AUTO_TEST_CASE(inside) {}
BOOST_AUTO_TEST_SUITE_END()

BOOST_AUTO_TEST_SUITE(stuck_teardown, *utf::fixture(+[] {}, +[] { _exit(0); }))
BOOST_AUTO_TEST_CASE(inside) { BOOST_REQUIRE(false); }
BOOST_AUTO_TEST_SUITE_END()

BOOST_AUTO_TEST_SUITE(bad_setup, *utf::fixture(&Throw))
BOOST_AUTO_TEST_CASE(inside) {}
BOOST_AUTO_TEST_SUITE_END()

BOOST_AUTO_TEST_SUITE(bad_teardown, *utf::fixture(+[] {}, &Throw))
BOOST_AUTO_TEST_CASE(inside) {}
BOOST_AUTO_TEST_SUITE_END()

static bool leaked;
BOOST_AUTO_TEST_SUITE(leaky, *utf::fixture(+[] {}, +[] { BOOST_CHECK(!leaked); }))
BOOST_AUTO_TEST_CASE(leaks) { leaked = true; }
BOOST_AUTO_TEST_CASE(last) {}
BOOST_AUTO_TEST_SUITE_END()

cmake_minimum_required(VERSION 3.22)
project(boost_cases CXX)

find_library(BOOST_SHARED libboost_unit_test_framework.so)
find_library(BOOST_STATIC libboost_unit_test_framework.a)
if(NOT BOOST_SHARED OR NOT BOOST_STATIC)
  message(FATAL_ERROR "not installed: Boost.Test")
endif()

# The cases are compiled once, and each library gets the few lines that it needs to start them.
# The static one stands for the header-only form too, which is the same code and slow to compile.
file(WRITE ${CMAKE_BINARY_DIR}/shared.cpp [[
namespace boost { namespace unit_test { int unit_test_main(bool (*)(), int, char**); } }
int main(int argc, char** argv) { return boost::unit_test::unit_test_main([] { return true; }, argc, argv); }
]])
file(WRITE ${CMAKE_BINARY_DIR}/static.cpp [[
namespace boost { namespace unit_test { class test_suite; } }
boost::unit_test::test_suite* init_unit_test_suite(int, char**) { return nullptr; }
]])
add_library(cases_object OBJECT cases.cpp)
add_executable(cases ${CMAKE_BINARY_DIR}/shared.cpp)
add_executable(cases_static ${CMAKE_BINARY_DIR}/static.cpp)
target_link_libraries(cases cases_object ${BOOST_SHARED})
target_link_libraries(cases_static cases_object ${BOOST_STATIC})

cmake_minimum_required(VERSION 3.22)
project(doctest_cases CXX)
enable_testing()

find_package(doctest QUIET)
if(NOT doctest_FOUND)
  message(FATAL_ERROR "not installed: doctest")
endif()

# doctest is compiled once, and then both linked in and made a shared library.
add_compile_definitions(DOCTEST_CONFIG_IMPLEMENTATION_IN_DLL)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
link_libraries(doctest::doctest)
file(WRITE ${CMAKE_BINARY_DIR}/main.cpp "#define DOCTEST_CONFIG_IMPLEMENT_WITH_MAIN\n#include <doctest/doctest.h>\n")
add_library(main_object OBJECT ${CMAKE_BINARY_DIR}/main.cpp)
add_library(cases_object OBJECT cases.cpp)
add_library(main SHARED $<TARGET_OBJECTS:main_object>)
add_executable(cases $<TARGET_OBJECTS:cases_object> $<TARGET_OBJECTS:main_object>)
add_executable(cases_shared $<TARGET_OBJECTS:cases_object>)
target_link_libraries(cases_shared main)

include(${doctest_DIR}/doctest.cmake)
doctest_discover_tests(cases TEST_PREFIX "each: " TEST_SPEC "sort*,twin,fails")

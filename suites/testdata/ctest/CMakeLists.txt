# Registers tests in the shapes that rapids-cmake, Kokkos and CCCL give them,
# and with each property that cordon honours.
cmake_minimum_required(VERSION 3.22)
project(shapes CXX)
enable_testing()

find_package(GTest QUIET)
if(NOT GTest_FOUND)
  message(FATAL_ERROR "not installed: GoogleTest")
endif()
add_executable(unit unit.cpp)
target_link_libraries(unit GTest::gtest)
add_subdirectory(../catch2 catch2)

function(gpu_test name gpus percent program)
  add_test(NAME ${name}
    COMMAND ${CMAKE_COMMAND} "-Dcommand_to_run=${program}" "-Dcommand_args=${ARGN}"
            "-P=${PROJECT_SOURCE_DIR}/rapids/./run_gpu_test.cmake")
  set_tests_properties(${name} PROPERTIES
    RESOURCE_GROUPS "${gpus},gpus:${percent}" FIXTURES_REQUIRED resource_spec)
endfunction()

add_subdirectory(rapids)
add_subdirectory(kokkos)
add_subdirectory(cccl)
add_subdirectory(plain)

include(GoogleTest)
gtest_discover_tests(unit TEST_PREFIX each. TEST_FILTER Math.*:Bad.*:*Exits0)

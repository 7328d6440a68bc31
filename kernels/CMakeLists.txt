cmake_minimum_required(VERSION 3.18)
project(cordon_kernels CXX)

option(KERNELS_CUDA "Build the CUDA tests where nvcc is found" ON)
set(GTEST_SOURCE_DIR "" CACHE PATH "GoogleTest sources to build, in place of an installed package")

set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CUDA_STANDARD 17)
find_package(Threads REQUIRED)
enable_testing()

if(NOT GTEST_SOURCE_DIR)
  find_package(GTest CONFIG QUIET)
  set(GTEST_SOURCE_DIR /usr/src/googletest)
endif()
if(NOT TARGET GTest::gtest_main)
  if(NOT EXISTS ${GTEST_SOURCE_DIR}/CMakeLists.txt)
    message(FATAL_ERROR "No GoogleTest in ${GTEST_SOURCE_DIR}: install libgtest-dev, or set -DGTEST_SOURCE_DIR=DIR")
  endif()
  set(BUILD_GMOCK OFF CACHE BOOL "")
  add_subdirectory(${GTEST_SOURCE_DIR} googletest EXCLUDE_FROM_ALL)
  if(NOT TARGET GTest::gtest_main)
    add_library(GTest::gtest ALIAS gtest)
    add_library(GTest::gtest_main ALIAS gtest_main)
  endif()
endif()

function(add_gtest name source)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE GTest::gtest_main Threads::Threads ${ARGN})
  add_test(NAME ${name} COMMAND ${name})
endfunction()

add_gtest(cascade_host_test cascade_host_test.cpp)
add_gtest(no_gpu_test no_gpu_test.cpp)

if(KERNELS_CUDA)
  include(CheckLanguage)
  check_language(CUDA)
endif()
if(NOT KERNELS_CUDA OR NOT CMAKE_CUDA_COMPILER)
  message(STATUS "Building the host tests only")
  return()
endif()

# CMake knows "native" from 3.24 on.
if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS} AND CMAKE_VERSION VERSION_GREATER_EQUAL 3.24)
  set(CMAKE_CUDA_ARCHITECTURES native)
endif()
enable_language(CUDA)
# -lineinfo is what lets the sanitizer name a file and line.
add_compile_options($<$<COMPILE_LANGUAGE:CUDA>:-lineinfo>)

foreach(name cascade gather two_tasks spmv destructor sync unchecked assert endings big_memory silent)
  add_gtest(${name}_test ${name}_test.cu)
endforeach()
add_gtest(missing_wait_test missing_wait_test.cu)
# -g is what lets cordon name the line of host code that queued an operation.
target_compile_options(missing_wait_test PRIVATE -g)
# backtrace_symbols names only exported functions.
set_target_properties(destructor_test PROPERTIES ENABLE_EXPORTS ON)

add_library(vendor SHARED thirdparty/vendor.cu)
add_gtest(vendor_test vendor_test.cu vendor)

set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI COMPONENTS CXX)
if(MPI_CXX_FOUND)
  add_library(ranks_main STATIC support/ranks.cpp)
  target_link_libraries(ranks_main PUBLIC GTest::gtest Threads::Threads PRIVATE MPI::MPI_CXX)
  add_executable(ranks_test ranks_test.cu)
  target_link_libraries(ranks_test PRIVATE ranks_main)
  add_test(NAME ranks_test COMMAND ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} 2 $<TARGET_FILE:ranks_test>)
endif()

# It is no ctest test, since it spins for a minute.
add_executable(hung_test hung/hung_test.cu)
target_link_libraries(hung_test PRIVATE GTest::gtest_main Threads::Threads)

# Built only on request, since it needs CUDA 12.4 and a Hopper or later.
find_package(CUDAToolkit REQUIRED)
add_executable(contract_test EXCLUDE_FROM_ALL contract_test.cu)
target_link_libraries(contract_test PRIVATE GTest::gtest_main Threads::Threads CUDA::cuda_driver)

# Built only on request: cmake --build DIR --target corpus_test
set(corpus_generator ${CMAKE_CURRENT_SOURCE_DIR}/../ci/corpus)
add_custom_command(OUTPUT corpus_test.cu COMMAND ${corpus_generator} corpus_test.cu DEPENDS ${corpus_generator})
add_executable(corpus_test EXCLUDE_FROM_ALL ${CMAKE_CURRENT_BINARY_DIR}/corpus_test.cu)
target_include_directories(corpus_test PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(corpus_test PRIVATE GTest::gtest_main Threads::Threads)

cmake_minimum_required(VERSION 3.22)
project(catch2_cases CXX)

set(CATCH2_MAJOR 2 CACHE STRING "Which Catch2 to build with")
find_package(Catch2 ${CATCH2_MAJOR} QUIET)
find_package(PkgConfig QUIET)
if(NOT Catch2_FOUND AND CATCH2_MAJOR EQUAL 3 AND PKG_CONFIG_FOUND)
  pkg_check_modules(CATCH2 QUIET IMPORTED_TARGET catch2-with-main>=3)
endif()

add_executable(cases cases.cpp)
target_compile_definitions(cases PRIVATE CATCH2_V${CATCH2_MAJOR})
if(TARGET Catch2::Catch2WithMain) # a main that is already compiled saves ten seconds
  target_link_libraries(cases Catch2::Catch2WithMain)
elseif(Catch2_FOUND)
  target_compile_definitions(cases PRIVATE CATCH_CONFIG_MAIN)
  target_link_libraries(cases Catch2::Catch2)
elseif(CATCH2_FOUND)
  target_link_libraries(cases PkgConfig::CATCH2)
else()
  message(FATAL_ERROR "not installed: Catch2 ${CATCH2_MAJOR}")
endif()

if(Catch2_FOUND)
  target_link_directories(cases PRIVATE ${Catch2_DIR}/../..) # conda's brings its own libstdc++
  include(${Catch2_DIR}/Catch.cmake)
  catch_discover_tests(cases TEST_PREFIX "each: " TEST_SPEC [fast],throws,[comma])
endif()

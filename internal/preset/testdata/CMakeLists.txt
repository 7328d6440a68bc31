cmake_minimum_required(VERSION 3.24)
project(presets NONE)
enable_testing()

# Each entry adds its name, and the variables that it got, to a file.
set(record sh -c [[echo $0 $(env | grep ^P_ | sort) >>ran]])
foreach(name unit-first unit-large unit-slow system prepare)
  add_test(NAME ${name} COMMAND ${record} ${name})
endforeach()
add_test(NAME nightly COMMAND ${record} nightly CONFIGURATIONS Nightly)
set_tests_properties(unit-slow PROPERTIES LABELS slow)
set_tests_properties(system PROPERTIES LABELS gpu FIXTURES_REQUIRED data)
set_tests_properties(prepare PROPERTIES FIXTURES_SETUP data)

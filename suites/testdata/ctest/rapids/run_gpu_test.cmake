# Acts as rapids-cmake's script of this name: the resource id becomes the mask.
if("$ENV{CTEST_RESOURCE_GROUP_0_GPUS}" MATCHES "^id:([^,]+)")
  set(ENV{CUDA_VISIBLE_DEVICES} ${CMAKE_MATCH_1})
endif()
execute_process(COMMAND ${command_to_run} ${command_args} RESULT_VARIABLE code)
if(NOT code EQUAL 0)
  message(FATAL_ERROR "${command_to_run}: ${code}")
endif()

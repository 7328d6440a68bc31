# Acts as the script by which CCCL runs a test.
execute_process(COMMAND ${TEST} ${ARGS} RESULT_VARIABLE code)
if(NOT code EQUAL 0)
  message(FATAL_ERROR "${TEST}: ${code}")
endif()

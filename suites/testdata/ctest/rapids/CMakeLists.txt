# The real one, too, fails if it is given any more arguments.
add_test(NAME generate_resource_spec COMMAND sh -c "test $# = 0" sh)
set_tests_properties(generate_resource_spec PROPERTIES FIXTURES_SETUP resource_spec)

gpu_test(MATH_TEST 1 15 $<TARGET_FILE:unit> --gtest_color=yes --gtest_filter=Math.*:Env.*-*Skips)
gpu_test(MULTI_GPU_TEST 2 100 $<TARGET_FILE:unit> --gtest_filter=Env.*)
gpu_test(SCRIPT_TEST 1 30 env)
gpu_test(UNBUILT_TEST 1 30 ${CMAKE_CURRENT_BINARY_DIR}/unbuilt)
gpu_test(DEATH_TEST 1 30 $<TARGET_FILE:unit> --gtest_filter=Bad.Aborts)
set_tests_properties(DEATH_TEST PROPERTIES WILL_FAIL ON)

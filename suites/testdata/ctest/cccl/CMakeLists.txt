set(script -DTEST=$<TARGET_FILE:cases> -DTYPE=Catch2 -P ${CMAKE_CURRENT_SOURCE_DIR}/run_test.cmake)

gpu_test(cub.small 1 25 ${CMAKE_COMMAND} -DCCCL_SOURCE_DIR=. -DARGS=[small-mem] ${script})
add_test(NAME cub.direct COMMAND ${CMAKE_COMMAND} -D CCCL_SOURCE_DIR=. "-DARGS=--rng-seed;1;passes,throws" ${script})
set_tests_properties(cub.small cub.direct PROPERTIES SKIP_REGULAR_EXPRESSION CCCL_SKIP_TEST)

# Another project's script of the same name may do anything.
add_test(NAME stranger COMMAND ${CMAKE_COMMAND} -DARGS=[fast] ${script})

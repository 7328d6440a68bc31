add_test(NAME Kokkos_Unit COMMAND unit --gtest_filter=*.Adds:*.Fails:*.SaysFailed:Env.*)
set_tests_properties(Kokkos_Unit PROPERTIES
  FAIL_REGULAR_EXPRESSION "  FAILED  " LABELS "Kokkos;unit" TIMEOUT 1500 PROCESSORS 2
  ENVIRONMENT CTEST_KOKKOS_DEVICE_TYPE=gpus RESOURCE_GROUPS "1,gpus:1")

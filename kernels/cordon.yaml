# From the repository's root: cordon run -c kernels/cordon.yaml [--profile weekly] [SUITE...]
suites:
  cascade: {kind: gtest, paths: [../build/kernels/cascade_test]}
  gather: {kind: gtest, paths: [../build/kernels/gather_test]}
  two_tasks: {kind: gtest, paths: [../build/kernels/two_tasks_test]}
  spmv:
    kind: gtest
    paths: [../build/kernels/spmv_test]
    matrix:
      SPMV_ALGORITHM: [rowwise, persistent]
  destructor: {kind: gtest, paths: [../build/kernels/destructor_test]}
  vendor: {kind: gtest, paths: [../build/kernels/vendor_test]}
  sync: {kind: gtest, paths: [../build/kernels/sync_test]}
  unchecked: {kind: gtest, paths: [../build/kernels/unchecked_test]}
  silent: {kind: gtest, paths: [../build/kernels/silent_test]}
  missing_wait: {kind: gtest, paths: [../build/kernels/missing_wait_test]}
  assert: {kind: gtest, paths: [../build/kernels/assert_test]}
  endings: {kind: gtest, paths: [../build/kernels/endings_test]}
  big_memory: {kind: gtest, paths: [../build/kernels/big_memory_test]}
  no_gpu: {kind: gtest, paths: [../build/kernels/no_gpu_test]}
  python: {kind: pytest, paths: [python/test_cupy.py, python/test_triton.py]}

profiles:
  pr:
    timeout: 60s
  weekly:
    tool: memcheck,racecheck,initcheck,synccheck,streams
    suppressions: suppressions.yaml

overrides:
  - filter: Overrun.ThenHangs
    timeout: 5s
  # Its device assert is what it tests, and the sanitizer would report it.
  - filter: Input.RejectsNegativeSize
    expect-fault: true
    skip-tools: [memcheck, racecheck, initcheck, synccheck]

suppressions:
  - id: uninitialized-read-cuda_parallel_launch_constant_memory-b474
    reason: Known.
    kind: uninitialized-read
    kernel: Kokkos::Impl::cuda_parallel_launch_constant_memory
    size: "4"
  - id: uninitialized-read-unrolled_elementwise_kernel-1120
    reason: Known.
    kind: uninitialized-read
    kernel: at::native::unrolled_elementwise_kernel
    size: "4"
  - id: invalid-read-device_kernel-c0cc
    reason: Known.
    action: skip-kernel
    kind: invalid-read
    kernel: cutlass::device_kernel
    size: "16"
  - id: uninitialized-read-static_kernel-cdd2
    reason: Known.
    kind: uninitialized-read
    kernel: cub::CUB_*::detail::for_each::static_kernel
    size: "4"
  - id: uninitialized-read-solve_71_gpu-307c
    reason: Known.
    kind: uninitialized-read
    kernel: solve_71_gpu
    size: "4"
  - id: uninitialized-read-solve_add_71_gpu-be0f
    reason: Known.
    kind: uninitialized-read
    kernel: solve_add_71_gpu
    size: "4"
  - id: uninitialized-read-nvkernel_solve__F1L71_4_-00c7
    reason: Known.
    kind: uninitialized-read
    kernel: nvkernel_solve__F1L71_4_
    file: solve.f90
    size: "4"
  - id: uninitialized-read-__omp_offloading_fd01_9c41b__Z5solvePd_l71-87e5
    reason: Known.
    kind: uninitialized-read
    kernel: __omp_offloading_fd01_9c41b__Z5solvePd_l71
    file: solve.cc
    size: "4"
  - id: uninitialized-read-blur_3_gpu-da25
    reason: Known.
    kind: uninitialized-read
    kernel: blur_3_gpu
    file: blur.cu
    size: "4"
  - id: uninitialized-read-blur_5_gpu-0255
    reason: Known.
    kind: uninitialized-read
    kernel: blur_5_gpu
    file: blur.cu
    size: "4"
  - id: uninitialized-read-__nv_static_51__38_tmpxft_00001b2f_00000000_7_ab_cpp1_ii_0c1d2e3f__ZN4demo4scanEPi-e531
    reason: Known.
    kind: uninitialized-read
    kernel: __nv_static_51__38_tmpxft_00001b2f_00000000_7_ab_cpp1_ii_0c1d2e3f__ZN4demo4scanEPi
    size: "4"
  - id: uninitialized-read-sum-70f3
    reason: Known.
    kind: uninitialized-read
    kernel: _INTERNAL_00001b2f_5_ab_cu_0c1d2e3f::demo::sum
    size: "4"
  - id: race-__nv_static_51__38_tmpxft_00001b2f_00000000_7_ab_cpp1_ii_0c1d2e3f__ZN4demo4binsEPi-bc19
    reason: Known.
    kind: race
    race:
      - access=write func=__nv_static_51__38_tmpxft_00001b2f_00000000_7_ab_cpp1_ii_0c1d2e3f__ZN4demo4binsEPi
      - access=read func=__nv_static_51__38_tmpxft_00001b2f_00000000_7_ab_cpp1_ii_0c1d2e3f__ZN4demo4binsEPi

suppressions:
  - id: invalid-write-spill-734f
    reason: TODO say why this report is not a bug
    expires: "2027-06-26"
    action: skip-kernel
    kind: invalid-write
    kernel: spill
    size: "4"
    origin: driver.*.so*
    stack:
      - __pyx_f_*cupy_backends_*cuda_*api_*driver_launchKernel
      - '...'
      - <module>
  - id: uninitialized-copy-libcusolver-c28d
    reason: TODO say why this report is not a bug
    expires: "2027-06-26"
    kind: uninitialized-copy
    size: "520"
    origin: libcusolver.so*
    stack:
      - '...'
      - cusolverDnDgesvd
  - id: uninitialized-copy-faults-1f1e
    reason: TODO say why this report is not a bug
    expires: "2027-06-26"
    kind: uninitialized-copy
    size: "32"
    origin: faults
    stack: main
  - id: uninitialized-read-copy-fa08
    reason: TODO say why this report is not a bug
    expires: "2027-06-26"
    kind: uninitialized-read
    kernel: demo::copy
    file: faults.cu
    size: "4"
    origin: faults
    stack: main
  - id: invalid-write-write_past_end-80f7
    reason: TODO say why this report is not a bug
    expires: "2027-06-26"
    action: skip-kernel
    kind: invalid-write
    kernel: demo::write_past_end
    file: faults.cu
    size: "4"
    origin: faults
    stack: main
  - id: api-error-cudaErrorInvalidDevice-0883
    reason: TODO say why this report is not a bug
    expires: "2027-06-26"
    kind: api-error
    api: cudaSetDevice
    error: cudaErrorInvalidDevice
    origin: faults
    stack: main
  - id: assert-asserts-1780
    reason: TODO say why this report is not a bug
    expires: "2027-06-26"
    action: skip-kernel
    kind: assert
    kernel: demo::asserts
    file: faults.cu
    origin: faults
    device-stack: __assertfail
    stack: main
  - id: leak-faults-1009
    reason: TODO say why this report is not a bug
    expires: "2027-06-26"
    kind: leak
    size:
      - "1000"
      - "256"
    origin: faults
    stack: main
  - id: invalid-read-read_past_end-4fac
    reason: TODO say why this report is not a bug
    expires: "2027-06-26"
    action: skip-kernel
    kind: invalid-read
    kernel: demo::read_past_end
    file: faults.cu
    size: "4"
    origin: faults
    device-stack: fetch
    stack: main
  - id: invalid-write-shared_past_end-6783
    reason: TODO say why this report is not a bug
    expires: "2027-06-26"
    action: skip-kernel
    kind: invalid-write
    kernel: demo::shared_past_end
    file: faults.cu
    size: "4"
    origin: faults
    stack: main
  - id: invalid-write-write_wild-1a12
    reason: TODO say why this report is not a bug
    expires: "2027-06-26"
    action: skip-kernel
    kind: invalid-write
    kernel: demo::write_wild
    file: faults.cu
    size: "4"
    origin: faults
    stack: main
  - id: race-race-2e5d
    reason: TODO say why this report is not a bug
    expires: "2027-06-26"
    kind: race
    kernel: demo::race
    origin: faults
    race:
      - access=write func=race file=faults.cu
      - access=read func=race file=faults.cu
    stack: main
  - id: race-race-8a6f
    reason: TODO say why this report is not a bug
    expires: "2027-06-26"
    kind: race
    kernel: demo::race
    race:
      - access=write func=race file=faults.cu
      - access=read func=race file=faults.cu
  - id: barrier-bad_warp_sync-86e9
    reason: TODO say why this report is not a bug
    expires: "2027-06-26"
    action: skip-kernel
    kind: barrier
    kernel: demo::bad_warp_sync
    file: faults.cu
    origin: faults
    device-stack: __syncwarp
    stack: main

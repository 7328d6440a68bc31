# Every key that the release knew.
suppressions:
  - id: probe
    reason: It probes for devices.
    link: https://example.com/issues/12
    expires: 2999-06-30
    action: ignore
    tool: memcheck
    kind: api-error
    level: error
    api: cudaSetDevice
    error: cudaErrorInvalidDevice
    file: faults.cu
    backtrace: ["...", main]
    tests: ["Bug.*:Rare.*"]
  - {reason: It has no id., origin: libcusolver.so*, stack: ["...", cusolverDn?gesvd]}
  - {id: wild, reason: Not ours., kernel: "demo::write_wild", space: global, size: 4, device-stack: ["re:demo::write_w.*"], action: skip-kernel}
  - {id: race, reason: Both sides write one value., race: [access=write func=demo::race, access=read file=faults.cu], tests: Bug.Race}
  - {id: expired, reason: It was to be fixed., kind: leak, expires: 2020-01-01}
  - id: every-kind
    reason: It matches nothing.
    kernel: nowhere
    kind: [invalid-read, invalid-write, invalid-atomic, invalid-access, assert, hardware-exception, stack-overflow,
      device-heap, api-error, leak, use-after-free, use-before-alloc, free-before-alloc, uninitialized-read,
      uninitialized-copy, invalid-copy, unused-memory, race, cluster-access, deadlock, barrier]

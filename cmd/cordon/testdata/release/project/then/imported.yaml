suppressions:
  - id: api-error-cf2edd
    reason: TODO say why this report is not a bug
    kind: api-error
    api: cudaSetDevice
    error: cudaErrorInvalidDevice
    backtrace:
      - module=re:/usr/lib64/libcuda.so.1
      - func=re:cudaSetDevice module=re:/src/demo/faults
      - func=re:main file=re:/src/demo/faults.cu module=re:/src/demo/faults
      - module=re:/lib/x86_64-linux-gnu/libc.so.6
      - func=re:__libc_start_main module=re:/lib/x86_64-linux-gnu/libc.so.6
      - func=re:_start module=re:/src/demo/faults
  - id: api-error-ce0144
    reason: TODO say why this report is not a bug
    kind: api-error
    api: cudaGetLastError
    error: cudaErrorInvalidDevice
    backtrace:
      - module=re:/usr/lib64/libcuda.so.1
      - func=re:cudaGetLastError module=re:/src/demo/faults
      - func=re:main file=re:/src/demo/faults.cu module=re:/src/demo/faults
      - module=re:/lib/x86_64-linux-gnu/libc.so.6
      - func=re:__libc_start_main module=re:/lib/x86_64-linux-gnu/libc.so.6
      - func=re:_start module=re:/src/demo/faults

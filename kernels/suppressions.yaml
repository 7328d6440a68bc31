suppressions:
  - id: vendor-device-probe
    reason: The library looks for a device by selecting it, and handles the error.
    kind: api-error
    error: cudaErrorInvalidDevice
    origin: libvendor.so*

  - id: vendor-quad-load
    reason: The kernel loads whole quads and discards what lies past the end.
    kind: invalid-read
    kernel: vendor::twice_in_quads
    action: skip-kernel

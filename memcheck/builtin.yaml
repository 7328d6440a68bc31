# The rules behind "--suppressions builtin": what the sanitizer reports of NVIDIA's own
# libraries in correct programs. Each has a capture in testdata/captures, named by its id.
# None may match an invalid access, which in a library mostly comes from a bad argument.
suppressions:
  - id: builtin-nccl-probes-kernels
    reason: >-
      As it starts, NCCL asks for the attributes of each of its kernels, and passes over
      those that were not built for this GPU.
    link: https://github.com/NVIDIA/nccl/pull/1864
    kind: api-error
    error: cudaErrorNoKernelImageForDevice
    api: [cudaFuncGetAttributes, cudaGetLastError]
    origin: libnccl.so*

  - id: builtin-cusolver-svd-copy
    reason: >-
      cuSOLVER's SVD copies a whole array to the host when it has written only a part of
      it. Its results are right.
    link: https://docs.nvidia.com/compute-sanitizer/ComputeSanitizer/index.html#initcheck-tool
    kind: uninitialized-copy
    origin: libcusolver.so*
    stack: ["...", "re:cusolverDn[SDCZX]gesvd"]

  - id: builtin-cusparse-spgemm-scan
    reason: >-
      cuSPARSE's product of two sparse matrices sums a buffer of its own, in which it left
      an element unwritten. NVIDIA's own sample shows the same report.
    link: https://github.com/NVIDIA/CUDALibrarySamples/issues/225
    kind: uninitialized-read
    kernel: cub::*DeviceScanKernel
    origin: libcusparse.so*
    stack: ["...", cusparseSpGEMM_compute]

  - id: builtin-cudnn-attention-race
    reason: >-
      racecheck sees a hazard in the shared memory of cuDNN's attention kernel for Hopper.
      No caller can reach that memory, and the results are right.
    link: https://docs.nvidia.com/compute-sanitizer/ComputeSanitizer/index.html#racecheck-tool
    kind: race
    kernel: cudnn_generated_*_sdpa_sm90_flash_fprop_*

  - id: builtin-cublas-trsm-barrier
    reason: >-
      Not all threads of cuBLAS's triangular solve come to one of its barriers. Its results
      are right, but synccheck ends the kernel there, so the kernel is left unchecked.
    link: https://docs.nvidia.com/compute-sanitizer/ComputeSanitizer/index.html#synccheck-tool
    kind: barrier
    kernel: trsm_ln_up_kernel
    origin: libcublas.so*
    action: skip-kernel

package gpu

import "testing"

func TestOnlyTheGPUsMemoryCountsAsRunningOut(t *testing.T) {
	for output, want := range map[string]bool{
		"cupy.cuda.memory.OutOfMemoryError: Out of memory allocating 8,000 bytes":      true,
		"jax.errors.JaxRuntimeError: RESOURCE_EXHAUSTED: Failed to allocate request":   true,
		"std::bad_alloc: out_of_memory: CUDA error at: cuda_memory_resource.hpp":       true,
		"Kokkos ERROR: Cuda memory space failed to allocate 12 GiB (label=\"matrix\")": true,
		"torch.OutOfMemoryError: CUDA out of memory.":                                  true,
		"CUBLAS_STATUS_ALLOC_FAILED":                                                   true,

		"cudaErrorInvalidValue":                        false,
		"Failed to allocate a port for GPU 0":          false,
		"using GPU 0\nwhat():  std::bad_alloc":         false,
		"grpc: RESOURCE_EXHAUSTED: quota exceeded":     false,
		"[  FAILED  ] CudaPool.OutOfMemory":            false,
		"FAILED test_cuda.py::test_out_of_memory_hint": false,
	} {
		if got := OutOfMemoryIn(output); got != want {
			t.Errorf("%q: got %t", output, got)
		}
	}
}

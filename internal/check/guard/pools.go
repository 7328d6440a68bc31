package guard

import (
	"slices"
	"strings"
)

// PoolsEnv is what the guard needs otherwise than check.PoolsOff has it.
//
// A plain free waits for the whole device, which hides a missing wait between
// streams. So PyTorch, JAX and CuPy are given stream-ordered allocations, whose
// frees wait as little as their pools' do.
var PoolsEnv = []string{
	"PYTORCH_ALLOC_CONF=backend:cudaMallocAsync",
	"PYTORCH_CUDA_ALLOC_CONF=backend:cudaMallocAsync", // its older name, which wins
	"XLA_PYTHON_CLIENT_ALLOCATOR=cuda_async",
	"CORDON_POOLS_STREAM_ORDERED=1", // for CuPy, in cordon's pytest plugin
}

// poolSwitches says how to switch off the pool of a library, by the start of its
// file's name. A library comes before those that it is built on.
var poolSwitches = []struct{ library, off string }{
	{"libcugraph", "--rmm_mode=cuda"},
	{"libtensorflow", "TF_GPU_ALLOCATOR=cuda_malloc_async"},
	{"libcudf", "GTEST_CUDF_RMM_MODE=cuda"},
	{"xla_cuda_plugin", "XLA_PYTHON_CLIENT_ALLOCATOR=cuda_async"},
	{"libc10_cuda", "PYTORCH_CUDA_ALLOC_CONF=backend:cudaMallocAsync"},
}

func switchFor(libraries []string) string {
	for _, known := range poolSwitches {
		if slices.ContainsFunc(libraries, func(name string) bool { return strings.HasPrefix(name, known.library) }) {
			return known.off
		}
	}
	return ""
}

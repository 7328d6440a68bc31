package check

// PoolsOff is the environment in which each array is an allocation of its own,
// so that a tool can see an overrun. cordon's pytest plugin reads the last
// variable, for CuPy.
var PoolsOff = []string{
	"PYTORCH_NO_CUDA_MEMORY_CACHING=1",
	"XLA_PYTHON_CLIENT_ALLOCATOR=platform",
	"GTEST_CUDF_RMM_MODE=cuda",
	"CUDF_PANDAS_RMM_MODE=cuda",
	"CUDF_POLARS__MEMORY_RESOURCE_CONFIG__QUALNAME=rmm.mr.CudaMemoryResource",
	"NUMBA_CUDA_MAX_PENDING_DEALLOCS_COUNT=0",
	"CORDON_POOLS=off",
}

// PoolsNote says in the run's header what PoolsOff does. Only the libraries that it
// names read those variables: cuGraph's tests, for one, make an RMM pool of their own.
const PoolsNote = "memory pools are off for PyTorch, JAX, cuDF, Numba and, under pytest, CuPy; any other pool can hide an overrun"

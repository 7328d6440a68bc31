package gpu

import (
	"regexp"
	"strings"
)

var (
	// cudaOutOfMemory is how CUDA and its libraries say it.
	cudaOutOfMemory = regexp.MustCompile(`out of memory|cudaErrorMemoryAllocation|CUDA_ERROR_OUT_OF_MEMORY|(_STATUS|CUFFT)_ALLOC_FAILED`)
	// anyOutOfMemory is also said of the host's memory, of quotas and in tests'
	// names. It counts only in a line that speaks of the GPU.
	anyOutOfMemory = regexp.MustCompile(`Out of memory|OutOfMemoryError|RESOURCE_EXHAUSTED|bad_alloc|[Ff]ailed to allocate .*(memory|bytes|\d ?[KMG]i?B)|` +
		`(?i:\b(free|available|enough|insufficient) (\w+ )?memory)`)
	gpuWord = regexp.MustCompile(`(?i)cuda|gpu|device|cupy|torch|rmm|xla|jax`)
)

// OutOfMemoryIn reports whether a test's output says that GPU memory ran out.
func OutOfMemoryIn(output string) bool {
	for line := range strings.Lines(output) {
		if cudaOutOfMemory.MatchString(line) || anyOutOfMemory.MatchString(line) && gpuWord.MatchString(line) {
			return true
		}
	}
	return false
}

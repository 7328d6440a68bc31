package gpu

import "testing"

func TestFaultName(t *testing.T) {
	for code, want := range map[int]string{0: "", 2: "", 700: "cudaErrorIllegalAddress", 701: "", 710: "cudaErrorAssert"} {
		if got := FaultName(code); got != want {
			t.Errorf("%d: got %q, want %q", code, got, want)
		}
	}
}

func TestWhatOutputTells(t *testing.T) {
	for output, want := range map[string]struct {
		fault       string
		outOfMemory bool
	}{
		"RuntimeError: CUDA error: an illegal memory access was encountered": {fault: "cudaErrorIllegalAddress"},
		"CUDA_ERROR_LAUNCH_FAILED, then cudaErrorIllegalAddress":             {fault: "cudaErrorLaunchFailure"},
		"runtime error: load of misaligned address 0x01 for type 'int'":      {},
		"cudaErrorInvalidValue":                       {},
		"torch.OutOfMemoryError: CUDA out of memory.": {outOfMemory: true},
		"CUBLAS_STATUS_ALLOC_FAILED":                  {outOfMemory: true},
	} {
		if fault, outOfMemory := FaultIn(output), OutOfMemoryIn(output); fault != want.fault || outOfMemory != want.outOfMemory {
			t.Errorf("%q: got %q, %t; want %+v", output, fault, outOfMemory, want)
		}
	}
}

package gpu

import "strings"

// faults are the errors that kill a context, as the runtime and the driver
// name and describe them. The pytest plugin has the same codes, in cordon_cuda.py.
var faults = []struct {
	code  int
	names []string
}{
	{226, []string{"cudaErrorContained", "CUDA_ERROR_CONTAINED"}},
	{700, []string{"cudaErrorIllegalAddress", "CUDA_ERROR_ILLEGAL_ADDRESS", "an illegal memory access was encountered"}},
	{702, []string{"cudaErrorLaunchTimeout", "CUDA_ERROR_LAUNCH_TIMEOUT", "the launch timed out and was terminated"}},
	{710, []string{"cudaErrorAssert", "CUDA_ERROR_ASSERT", "device-side assert triggered"}},
	{714, []string{"cudaErrorHardwareStackError", "CUDA_ERROR_HARDWARE_STACK_ERROR", "hardware stack error"}},
	{715, []string{"cudaErrorIllegalInstruction", "CUDA_ERROR_ILLEGAL_INSTRUCTION", "an illegal instruction was encountered"}},
	{716, []string{"cudaErrorMisalignedAddress", "CUDA_ERROR_MISALIGNED_ADDRESS", "CUDA error: misaligned address"}},
	{717, []string{"cudaErrorInvalidAddressSpace", "CUDA_ERROR_INVALID_ADDRESS_SPACE", "operation not supported on global/shared address space"}},
	{718, []string{"cudaErrorInvalidPc", "CUDA_ERROR_INVALID_PC"}},
	{719, []string{"cudaErrorLaunchFailure", "CUDA_ERROR_LAUNCH_FAILED", "unspecified launch failure"}},
	{721, []string{"cudaErrorTensorMemoryLeak", "CUDA_ERROR_TENSOR_MEMORY_LEAK"}},
	{810, []string{"cudaErrorMpsClientTerminated", "CUDA_ERROR_MPS_CLIENT_TERMINATED"}},
	{911, []string{"cudaErrorExternalDevice", "CUDA_ERROR_EXTERNAL_DEVICE"}},
}

// FaultName returns the name of the fault with this error code, or "".
func FaultName(code int) string {
	for _, f := range faults {
		if f.code == code {
			return f.names[0]
		}
	}
	return ""
}

// FaultIn returns the name of the first fault that a test's output mentions, or "".
func FaultIn(output string) (name string) {
	first := len(output)
	for _, f := range faults {
		for _, text := range f.names {
			if i := strings.Index(output, text); i >= 0 && i < first {
				name, first = f.names[0], i
			}
		}
	}
	return name
}

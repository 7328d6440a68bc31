// Package fault has the one list of fatal CUDA errors: those after which every
// call fails, until the process is started again.
//
// The pytest plugin gets the codes in its request. The guard's library gets them
// in a header, which "go test ./internal/fault -update" writes.
package fault

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
)

type fatalError struct {
	code            int // since CUDA 10.1
	runtime, driver string
	// description is what programs print for it, if that can mean nothing else.
	description string
}

var fatalErrors = []fatalError{
	{226, "cudaErrorContained", "CUDA_ERROR_CONTAINED", ""},
	{700, "cudaErrorIllegalAddress", "CUDA_ERROR_ILLEGAL_ADDRESS", "an illegal memory access was encountered"},
	{702, "cudaErrorLaunchTimeout", "CUDA_ERROR_LAUNCH_TIMEOUT", "the launch timed out and was terminated"},
	{710, "cudaErrorAssert", "CUDA_ERROR_ASSERT", "device-side assert triggered"},
	{714, "cudaErrorHardwareStackError", "CUDA_ERROR_HARDWARE_STACK_ERROR", "hardware stack error"},
	{715, "cudaErrorIllegalInstruction", "CUDA_ERROR_ILLEGAL_INSTRUCTION", "an illegal instruction was encountered"},
	{716, "cudaErrorMisalignedAddress", "CUDA_ERROR_MISALIGNED_ADDRESS", "CUDA error: misaligned address"},
	{717, "cudaErrorInvalidAddressSpace", "CUDA_ERROR_INVALID_ADDRESS_SPACE", "operation not supported on global/shared address space"},
	{718, "cudaErrorInvalidPc", "CUDA_ERROR_INVALID_PC", ""},
	{719, "cudaErrorLaunchFailure", "CUDA_ERROR_LAUNCH_FAILED", "unspecified launch failure"},
	{721, "cudaErrorTensorMemoryLeak", "CUDA_ERROR_TENSOR_MEMORY_LEAK", ""},
	{810, "cudaErrorMpsClientTerminated", "CUDA_ERROR_MPS_CLIENT_TERMINATED", ""},
	{911, "cudaErrorExternalDevice", "CUDA_ERROR_EXTERNAL_DEVICE", ""},
}

func (e fatalError) spellings() []string {
	if e.description == "" {
		return []string{e.runtime, e.driver}
	}
	return []string{e.runtime, e.driver, e.description}
}

// Codes returns the number of each fatal error.
func Codes() (codes []int) {
	for _, e := range fatalErrors {
		codes = append(codes, e.code)
	}
	return codes
}

// Name returns the runtime's name for the fatal error with this code, or "".
func Name(code int) string {
	for _, e := range fatalErrors {
		if e.code == code {
			return e.runtime
		}
	}
	return ""
}

// IsFatal reports whether an error is fatal. A tool may give it by name, by
// description, or as in "error 700".
func IsFatal(text string) bool {
	return slices.ContainsFunc(fatalErrors, func(e fatalError) bool {
		return slices.Contains(e.spellings(), text) || text == "error "+strconv.Itoa(e.code)
	})
}

// comment matches a comment in a line of source, such as a traceback quotes.
var comment = regexp.MustCompile(`(?:^|\s)(?:#|//) .*`)

// PrintedIn returns the name of the first fatal error that a test's output
// mentions outside a comment, or "". A test can print anything, so this may
// suggest a rerun and is never evidence.
func PrintedIn(output string) string {
	if firstIn(output) == "" { // which is much cheaper than removing the comments
		return ""
	}
	return firstIn(comment.ReplaceAllString(output, ""))
}

func firstIn(text string) (name string) {
	first := len(text)
	for _, e := range fatalErrors {
		for _, spelling := range e.spellings() {
			if i := strings.Index(text, spelling); i >= 0 && i < first {
				name, first = e.runtime, i
			}
		}
	}
	return name
}

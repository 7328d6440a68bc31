package finding

import (
	"strings"

	"github.com/cordon-ci/cordon/internal/result"
)

// Culprit returns the innermost frame with a source line, the user's if there is one.
func Culprit(stack []result.Frame) result.Frame {
	var fallback result.Frame
	for _, f := range stack {
		if f.File != "" && !f.System {
			return f
		}
		if fallback.File == "" {
			fallback = f
		}
	}
	return fallback
}

// FirstNamed returns the innermost frame that has a function of its own, and its index or -1.
func FirstNamed(stack []result.Frame) (int, result.Frame) {
	for i, f := range stack {
		if f.Func != "" && f.Func != "_start" && !strings.HasPrefix(f.Func, "__libc_") {
			return i, f
		}
	}
	return -1, result.Frame{}
}

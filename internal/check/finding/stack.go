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

// caller returns the user's own line that led to a finding, where that says more
// than the finding's file and line: always in Python, since a kernel there is far
// from its test, and otherwise only if the finding has no line.
func caller(f *result.Finding) *result.Caller {
	var native *result.Caller
	for _, frame := range f.Host {
		switch python := strings.HasSuffix(frame.File, ".py"); {
		case frame.File == "", frame.System, frame.IsInstalled():
		case python && frame.File == f.File && frame.Line == f.Line:
			return nil
		case python:
			return &result.Caller{File: frame.File, Line: frame.Line}
		case native == nil && f.File == "":
			native = &result.Caller{File: frame.File, Line: frame.Line}
		}
	}
	return native
}

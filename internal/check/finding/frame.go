package finding

import (
	"regexp"

	"github.com/cordon-ci/cordon/internal/check/symbol"
	"github.com/cordon-ci/cordon/internal/result"
)

// Tidy gives a frame the same form wherever it came from, and says whether it is the system's.
func Tidy(f result.Frame) result.Frame {
	f.Func = symbol.WithoutParameters(f.Func)
	name := symbol.Bare(f.Func)
	f.System = systemModule.MatchString(symbol.BaseName(f.Module)) || systemFunc.MatchString(name) ||
		toolkitHeader.MatchString(f.File) || systemFile.MatchString(f.File) ||
		symbol.BaseName(f.File) == f.File && toolkitScope.MatchString(name)
	return f
}

// IsCordons reports whether a file is Python code that cordon puts around a test.
func IsCordons(file string) bool { return cordonsFile.MatchString(file) }

// What is not the user's code. Reports may have paths or only file names.
var (
	systemModule = regexp.MustCompile(`^(?:lib(?:c|m|dl|pthread|stdc\+\+|gcc_s|gomp|ffi|python[\d.]*\w?|gtest\w*|gmock\w*|` +
		`cuda|cudart|cublas\w*|cusolver\w*|cusparse\w*|cufft\w*|curand|cudnn\w*|nvrtc|sanitizer)[.-]|ld-|_ctypes\.|python[\d.]*$)`)
	systemFunc = regexp.MustCompile(`^(?:testing::|Catch::|std::|__pyx_|__Pyx_|__libc_|__cuda|__assert|__device_stub_|libcudart_static|cudart::|` +
		`_?Py[A-Z_]|_start$|RUN_ALL_TESTS$|NVIDIA Internal$)|__wrapper__device_stub_`)
	systemFile = regexp.MustCompile(`(?:^|/)(?:_pytest|pytest|pluggy|include/c\+\+)/|(?:^|/)g(?:test|mock)(?:[-_](?:main|port|internal-inl))?\.(?:cc|h)$|` +
		`/lib/python[\d.]+/(?:unittest/|importlib/)?\w+\.py$|^<frozen |\.stub\.c$`)
	toolkitHeader = regexp.MustCompile(`/(?:(?:local|opt)/cuda[\d.-]*|cuda-[\d.]+|targets/[\w-]+|nvidia/(?:cu\d+|cuda_\w+))/include/|/include/(?:thrust|cub|cuda|crt)/|` +
		`(?:^|/)(?:sm_\d+_\w+|device_(?:atomic_|double_)?functions|math_functions|cuda_(?:runtime\w*|device_runtime_api|fp\d+|bf16|pipeline\w*|awbarrier\w*))\.h(?:pp)?$`)
	cordonsFile  = regexp.MustCompile(`/cordon_\w+/cordon_\w+\.py$`)
	toolkitScope = regexp.MustCompile(`^(?:thrust|cub|cuda|cooperative_groups)::`)
)

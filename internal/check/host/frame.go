package host

import (
	"path"
	"regexp"
	"strconv"
	"strings"

	"github.com/cordon-ci/cordon/internal/check/symbol"
	"github.com/cordon-ci/cordon/internal/result"
)

// A frame is "#1 0x1f in f(int) /a.cc:8:3 (/a.out+0x1f) (BuildId: 5c)". Any part
// after its number may be missing, and a function or a path may hold spaces.
var (
	frameLine  = regexp.MustCompile(`(?:^|\s)#(\d+) (?:0x[0-9a-f]+ (?:in)? ?)?(.*?)(?: \(BuildId: \w+\))?$`)
	moduleLast = regexp.MustCompile(`^(.*?) ?\((?:([^()]+)\+0x[0-9a-f]+|<unknown module>|0x[0-9a-f]+)\)$`)
	lineLast   = regexp.MustCompile(`^(.*?):(\d+)(?::\d+)?$`)
	fileAlone  = regexp.MustCompile(`^[^()<>]+\.[a-zA-Z+]+\d*$|^<null>$|^\?\?`)
)

// unknown is what TSan prints for a function or a file that it can't name.
const unknown = "<null>"

// parseFrame reads a line of a stack. It reports whether the line is one, and
// whether it is the stack's first.
func parseFrame(line string) (f result.Frame, first, ok bool) {
	m := frameLine.FindStringSubmatch(line)
	if m == nil {
		return f, false, false
	}
	text := m[2]
	if m := moduleLast.FindStringSubmatch(text); m != nil {
		text, f.Module = m[1], m[2]
	}
	if m := lineLast.FindStringSubmatch(text); m != nil {
		text = m[1]
		f.Line, _ = strconv.Atoi(m[2])
	}
	gap := strings.Index(text, " /")
	if gap < 0 {
		gap = strings.LastIndexByte(text, ' ')
	}
	if file := text[gap+1:]; f.Line > 0 || gap >= 0 && fileAlone.MatchString(file) {
		if text = text[:max(gap, 0)]; file != unknown && !strings.HasPrefix(file, "??") {
			f.File = path.Clean(file)
		}
	}
	if text != unknown {
		f.Func = symbol.WithoutParameters(text)
	}
	f.System = inRuntime(f) || inStandardLibrary(f) || systemModule.MatchString(symbol.BaseName(f.Module)) || pythonFunc.MatchString(f.Func)
	return f, m[1] == "0", true
}

// What is not the user's code, though it may have bugs of its own.
var (
	systemModule = regexp.MustCompile(`^(?:lib(?:gomp|ffi|python[\d.]*\w?|cuda|cudart)[.-]|ld-|_ctypes\.|python[\d.]*$)`)
	pythonFunc   = regexp.MustCompile(`^_?Py[A-Z_]`)
)

// What only does as it is told: the C and C++ libraries, and test frameworks.
var (
	standardModule = regexp.MustCompile(`^lib(?:c|m|dl|pthread|stdc\+\+|c\+\+|gcc_s|gtest\w*|gmock\w*)[.-]`)
	standardFunc   = regexp.MustCompile(`^(?:testing::|Catch::|doctest::|boost::(?:unit_test|test_tools)::|std::|__gnu_cxx::|__libc_|_start$|RUN_ALL_TESTS$)`)
	standardFile   = regexp.MustCompile(`^/usr/include/|/include/c\+\+/|(?:^|/)(?:sysdeps|csu|nptl|libio|stdio-common)/|(?:^|/)g(?:test|mock)(?:_main)?\.(?:cc|h)$`)
)

func inStandardLibrary(f result.Frame) bool {
	return standardModule.MatchString(symbol.BaseName(f.Module)) || standardFunc.MatchString(symbol.Bare(f.Func)) || standardFile.MatchString(f.File)
}

// What is the sanitizer's own code.
var (
	runtimeModule = regexp.MustCompile(`^lib(?:(?:a|l|t|ub)san\.so|clang_rt\.)`)
	runtimeFile   = regexp.MustCompile(`/libsanitizer/|/compiler-rt/`)
	runtimeFunc   = regexp.MustCompile(`^_+(?:interceptor|asan|lsan|tsan|ubsan|sanitizer)(?:_|::)`)
	// Clang links its replacements for these into the program, without source lines.
	replacedFunc = regexp.MustCompile(`^(?:operator (?:new|delete)(?:\[\])?|(?:m|c|re|aligned_)alloc|posix_memalign|free|` +
		`mem(?:cpy|move|set|cmp)|strn?(?:cpy|cat|cmp|len|dup)|v?(?:f|s|sn|as)?printf|pthread_\w+)$`)
)

func inRuntime(f result.Frame) bool {
	return runtimeModule.MatchString(symbol.BaseName(f.Module)) || runtimeFile.MatchString(f.File) ||
		runtimeFunc.MatchString(f.Func) || f.File == "" && replacedFunc.MatchString(f.Func)
}

package symbol

import (
	"regexp"
	"strings"
)

// What changes in a name from one build or release to the next.
var (
	cythonSerial  = regexp.MustCompile(`_\d+`)
	versionScope  = regexp.MustCompile(`\b(?:(CUB_|THRUST_|_V_|__)\d|(_INTERNAL_))\w*::`)
	helperSerial  = regexp.MustCompile(`^(\$__internal_)\d+`)
	moduleVersion = regexp.MustCompile(`(?:-[0-9a-f]{8}|\.cpython-[\w-]+|\.abi3)?\.so(?:\.\w+)*$`)
	pythonVersion = regexp.MustCompile(`^((?:lib)?python)[\d.]*(?:\.so.*)?$`)
)

// LastingFunc returns a glob for the function in any build.
func LastingFunc(name string) string {
	name = Bare(name)
	if strings.HasPrefix(name, "__pyx_") {
		return cythonSerial.ReplaceAllString(name, "_*")
	}
	return versionScope.ReplaceAllString(helperSerial.ReplaceAllString(name, "${1}*"), "${1}${2}*::")
}

// LastingModule returns a glob for the module's file name in any release.
func LastingModule(name string) string {
	if m := pythonVersion.FindStringSubmatch(name); m != nil {
		return m[1] + "*"
	}
	return moduleVersion.ReplaceAllStringFunc(name, func(suffix string) string {
		if strings.HasPrefix(suffix, ".so") {
			return ".so*"
		}
		return suffix[:1] + "*.so*"
	})
}

// IsLibrary reports whether a module is a shared library.
func IsLibrary(module string) bool { return moduleVersion.MatchString(module) }

// numbered lists the names that OpenACC and OpenMP compilers make up for a loop,
// from its function, its line and even its file's inode. TorchInductor counts its own.
var numbered = []struct {
	name    *regexp.Regexp
	lasting string
}{
	{regexp.MustCompile(`^([\w:]+)_\d+_gpu(__red|_\d+)?$`), `${1}_\d+_gpu${2}`},
	{regexp.MustCompile(`^nvkernel_(\w+)_F\d+L\d+_\d+(_?)$`), `nvkernel_${1}_F\d+L\d+_\d+${2}`},
	{regexp.MustCompile(`^__omp_offloading_[0-9a-f]+_[0-9a-f]+_(\w+)_l\d+(_\w+)?$`), `__omp_offloading_[0-9a-f]+_[0-9a-f]+_${1}_l\d+${2}`},
	{regexp.MustCompile(`^(triton_[a-z]+_fused\w*)_\d+$`), `${1}_\d+`},
}

// LastingLoop returns a regular expression for a loop's kernel in any build, or
// "" if the name is not of that sort. A glob would let "relax_*_gpu" match a loop
// in relax_inner too.
func LastingLoop(name string) string {
	for _, n := range numbered {
		if n.name.MatchString(name) {
			return n.name.ReplaceAllString(name, n.lasting)
		}
	}
	return ""
}

// numbaSerial ends the name of a function that Numba has compiled: a dollar sign, spelled in hexadecimal, and a count.
var numbaSerial = regexp.MustCompile(`[$_]24\d+$`)

// LastingNumba is like [LastingLoop], for a function in a kernel that may be Numba's.
func LastingNumba(kernel, name string) string {
	serial := numbaSerial.FindString(name)
	if serial == "" || !strings.HasPrefix(kernel, "cudapy::") {
		return ""
	}
	return regexp.QuoteMeta(strings.TrimSuffix(name, serial)) + `[$_]24\d+`
}

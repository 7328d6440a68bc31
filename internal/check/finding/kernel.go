package finding

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cordon-ci/cordon/internal/check/symbol"
	"github.com/cordon-ci/cordon/internal/result"
)

// TemplateNames returns the names in the template arguments of a finding's
// kernel. In Kokkos, CUTLASS, Thrust and PyTorch many kernels are instances of one
// wrapper, and only these names, the functor's above all, tell them apart.
func TemplateNames(f *result.Finding) []string {
	// XML has the arguments only in the launch stub, which is the runtime's last frame.
	for _, stack := range [][]result.Frame{f.Device, f.Runtime} {
		for _, frame := range slices.Backward(stack) {
			if symbol.Bare(frame.Func) != symbol.Bare(f.Kernel) {
				continue
			}
			if names := symbol.TemplateNames(frame.Func); names != nil {
				return names
			}
		}
	}
	return nil
}

// Functor returns the short name of what a wrapper kernel runs, as a guess: the
// first name in its template arguments that is from outside the wrapper's library.
// It is "" if the arguments name nothing.
func Functor(f *result.Finding) string {
	library := func(name string) string { return strings.Split(name, "::")[0] }
	names := slices.DeleteFunc(TemplateNames(f), func(name string) bool { return symbol.IsLambda(name) || library(name) == "std" })
	if len(names) == 0 {
		return ""
	}
	foreign := slices.IndexFunc(names, func(name string) bool {
		return !slices.Contains([]string{library(f.Kernel), "thrust", "cub", "cuda"}, library(name))
	})
	name := names[max(foreign, 0)]
	return name[strings.LastIndex(name, ":")+1:]
}

// LastingLoop is [symbol.LastingLoop] for a function in f. In a CUDA source, a
// name such as conv_3_gpu is the user's own, and conv_5_gpu is another kernel.
func LastingLoop(f *result.Finding, name string) string {
	if strings.HasPrefix(filepath.Ext(f.File), ".cu") {
		return ""
	}
	return cmp.Or(symbol.LastingLoop(name), symbol.LastingNumba(f.Kernel, name))
}

func lastingName(f *result.Finding, name string) string {
	return cmp.Or(LastingLoop(f, name), symbol.LastingFunc(name))
}

// SameKernel reports whether two findings may be in the same kernel, in any two
// builds. A name may have lost its scope, as in XML, or be unknown.
func SameKernel(a, b *result.Finding) bool {
	x, y := lastingName(a, a.Kernel), lastingName(b, b.Kernel)
	return x == y || x == "" || y == "" || strings.HasSuffix(x, "::"+y) || strings.HasSuffix(y, "::"+x)
}

// Place returns f's key as XML would give it, without the kernel's scope. Findings
// of one place are one bug if they are also in the same kernel.
func Place(f *result.Finding) result.FindingKey {
	key := f.Key()
	key.Kernel = symbol.Short(key.Kernel)
	return key
}

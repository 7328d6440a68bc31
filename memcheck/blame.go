package memcheck

import (
	"cmp"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/cordon-ci/cordon/internal/check/finding"
	"github.com/cordon-ci/cordon/internal/check/symbol"
	"github.com/cordon-ci/cordon/internal/result"
)

// blame works out from a record's stacks who is at fault: kernel, origin, file and line.
func (r *record) blame() {
	if len(r.Race) > 0 {
		r.Device = append([]result.Frame{r.Race[0].Frame}, r.Device...)
	}
	stack := slices.DeleteFunc(r.Host, func(f result.Frame) bool {
		return finding.IsCordons(f.File) || strings.HasPrefix(symbol.BaseName(f.Module), "libcordon-")
	})
	n, entry := runtimeFrames(stack)
	var stub result.Frame
	if r.where != onHost {
		r.Kernel = kernelName(r.Device, stack[:n])
		if n < len(stack) && r.isStub(stack[n], n > 0) {
			stub = stack[n]
			r.Kernel = symbol.Bare(stub.Func)
			n++
		}
	}
	r.Runtime, r.Host = stack[:n:n], stack[n:]
	for i := range r.Runtime {
		r.Runtime[i].System = true
	}
	if i := slices.IndexFunc(r.Host, func(f result.Frame) bool { return f.Module != "" }); i >= 0 {
		r.Origin = symbol.BaseName(r.Host[i].Module)
	}
	at := finding.Culprit(r.Device)
	if r.where == onHost || len(r.Device) == 0 && r.Kernel == "" {
		r.API = cmp.Or(r.API, entry)
		at = finding.Culprit(r.Host)
	} else if at.File == "" && r.Kind == kindAssert {
		at = stub
	}
	if r.Kind == kindUninitializedCopy {
		r.API = cmp.Or(r.API, "cudaMemcpy") // as the report calls every copy
	}
	r.File, r.Line = at.File, at.Line
}

var (
	runtimeModule = regexp.MustCompile(`^(?:libcuda\.so|libcudart[.-]|libsanitizer-|nvcuda|cudart\d)`)
	runtimeInside = regexp.MustCompile(`^(?:libcudart_static|__cuda|cudart::|__device_stub_)|__wrapper__device_stub_`)
	publicCall    = regexp.MustCompile(`^(cu(?:da)?[A-Z]\w*?)(?:_v\d+)?(?:_pt[sd][sz])?$`)
)

// runtimeFrames counts the frames at the top of a host stack that are the
// driver's or the runtime's, and names the call through which they were
// entered. A runtime that is linked statically is known only by its functions.
func runtimeFrames(stack []result.Frame) (n int, entry string) {
	for i, f := range stack {
		name := symbol.Bare(f.Func)
		call := publicCall.FindStringSubmatch(name)
		switch {
		case runtimeModule.MatchString(symbol.BaseName(f.Module)), runtimeInside.MatchString(name):
		case name == "":
			continue // the runtime's only if a frame of the runtime follows
		case call == nil || !strings.HasPrefix(name, "cuda") || f.Module != stack[n].Module:
			return n, entry
		case f.File != "" && !f.System, f.File == "" && strings.HasPrefix(entry, "cuda") && call[1] != entry:
			return n, entry // a function of the user's that is named like the runtime's
		}
		n = i + 1
		if call != nil {
			entry = call[1]
		}
	}
	return n, entry
}

// kernelName returns the outermost device function. The launch stub that nvcc
// generates fills in for a missing name, and for the scope that XML drops.
func kernelName(device, runtime []result.Frame) string {
	kernel := ""
	for _, f := range device {
		if name := symbol.Bare(f.Func); name != "" && !isBuiltin(name) {
			kernel = name
		}
	}
	if strings.Contains(kernel, "::") {
		return kernel
	}
	for _, f := range runtime {
		if mangled, ok := strings.CutPrefix(f.Func, "__device_stub_"); ok {
			if name := symbol.Bare(symbol.WithoutParameters(mangled)); kernel == "" || symbol.Short(name) == kernel {
				return name
			}
		}
	}
	return kernel
}

func isBuiltin(name string) bool {
	return strings.HasPrefix(name, "__assert") || strings.HasPrefix(name, "__cuda") || strings.HasPrefix(name, "$__internal_") || name == "NVIDIA Internal"
}

// isStub reports whether f, the first frame outside the runtime, is the host
// function that stands for the kernel. A backtrace that leaves the runtime out
// begins with it when the device frames don't name the kernel.
func (r *record) isStub(f result.Frame, afterRuntime bool) bool {
	name := symbol.Short(f.Func)
	if r.Kernel != "" {
		return symbol.Bare(f.Func) == r.Kernel || r.scopeless && name == r.Kernel
	}
	return !afterRuntime && len(r.Device) > 0 && !f.System && name != "main" && name != "TestBody" &&
		strings.HasPrefix(filepath.Ext(f.File), ".cu")
}

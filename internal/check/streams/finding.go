package streams

import (
	"regexp"
	"slices"
	"strings"

	"github.com/cordon-ci/cordon/internal/check/finding"
	"github.com/cordon-ci/cordon/internal/check/symbol"
	"github.com/cordon-ci/cordon/internal/result"
)

var (
	// versionSuffix is what the driver adds to the names of its functions.
	versionSuffix = regexp.MustCompile(`(?:_v\d+)?(?:_pt[sd][sz])?$`)
	runtimeCall   = regexp.MustCompile(`^cuda[A-Z]`)
)

const remedy = `Whatever next reads, overwrites or frees its memory has to wait for it:
- another stream, for an event recorded after it (cudaStreamWaitEvent, wait_stream)
- the host, by synchronising its stream (cudaStreamSynchronize, synchronize)
- a memory pool, by being told of its stream (record_stream)`

// missingWait returns the finding that nothing waits for an operation, which may be unknown.
func missingWait(op operation) result.Finding {
	f := &result.Finding{
		Tool: tool, Kind: kindMissingWait, Count: 1, Detail: remedy, Unless: "the test only asserts on timing",
		Summary: "nothing waits for this " + op.noun() + ": the test fails if it runs late, as CUDA allows",
		Kernel:  symbol.Bare(symbol.WithoutParameters(op.kernel)),
	}
	if f.Kernel == "" {
		f.API = versionSuffix.ReplaceAllString(op.call, "")
	}
	if op.noun() == "copy" && !strings.Contains(op.call, "Async") {
		f.Detail = "Even without Async in its name, a copy to the GPU may return before the data has arrived.\n" + remedy
	}
	own := op.usersFrame(f.Kernel)
	f.Runtime, f.Host = op.stack[:own:own], op.stack[own:]
	if len(f.Host) > 0 {
		f.File, f.Line = f.Host[0].File, f.Host[0].Line
	}
	if f.File == "" && op.call != "" {
		f.Detail += "\nTo see the line that queued it, build the host code with -g, and have addr2line on PATH."
	}
	// The bug is in the code that queued the operation, so one kernel may have several.
	f.Signature = finding.Signature(&result.Finding{Kind: f.Kind, Error: f.Kernel + f.API, File: f.File, Host: f.Host})
	finding.Quote(f)
	return *f
}

func (op operation) noun() string {
	switch {
	case strings.Contains(op.call, "Kernel"):
		return "kernel"
	case strings.Contains(op.call, "Memcpy"):
		return "copy"
	case strings.Contains(op.call, "Graph"):
		return "graph"
	}
	return "operation"
}

// usersFrame returns the index of the innermost frame that is the user's own, as far as
// can be told, or else the length of the stack.
func (op operation) usersFrame(kernel string) int {
	// nvcc launches a kernel through a host function of the same name.
	start := 1 + slices.IndexFunc(op.stack, func(f result.Frame) bool { return kernel != "" && f.Module != "" && symbol.Bare(f.Func) == kernel })
	for _, suits := range []func(result.Frame) bool{
		func(f result.Frame) bool { return f.File != "" && !f.IsInstalled() },
		func(f result.Frame) bool { return f.File != "" },
		func(f result.Frame) bool { return f.Func != "" && !runtimeCall.MatchString(f.Func) },
	} {
		if i := slices.IndexFunc(op.stack[start:], func(f result.Frame) bool { return !f.System && suits(f) }); i >= 0 {
			return start + i
		}
	}
	return len(op.stack)
}

package worker

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/cordon-ci/cordon/internal/cudagdb"
	"github.com/cordon-ci/cordon/internal/ranks"
	"github.com/cordon-ci/cordon/internal/result"
	"github.com/cordon-ci/cordon/suites"
)

const (
	// debuggerLimit is ample for reading the symbols of a large program.
	debuggerLimit = 30 * time.Second
	// maxAsked is how many processes of a job get a cuda-gdb: one for each GPU of a large machine.
	maxAsked = 8
)

// hang is a job whose time is up, and whose processes are still there to be looked at.
type hang struct {
	executor *Executor
	job      Job
	tmp      string // their TMPDIR
	pids     []int  // parents first
}

// describe returns the message of the timeout. Its first line names the kernel
// that was running, if there was one.
func (h hang) describe(ctx context.Context, limit time.Duration) string {
	lines := []string{"timed out after " + limit.String()}
	if h.job.Sanitized() {
		return lines[0] + "\nto see which kernel was running, run it without the sanitizer, which keeps cuda-gdb from attaching"
	}
	kernels, notes := h.runningKernels(ctx)
	if len(kernels) > 0 {
		lines[0] += " in " + kernels[0].String()
		lines = append(lines, kernels[0].Frames()...)
		for _, k := range kernels[1:] {
			lines = append(append(lines, "also running: "+k.String()), k.Frames()...)
		}
	}
	lines = append(lines, notes...)
	// No host stack is taken of a test that prints its own, or that is run again anyway.
	if j := h.job; !suites.TraitsOf(j.Tests[0].Kind).PrintsStack && !j.Changes.Has(result.Batch, result.FastStart) && !h.executor.screens(j) {
		lines = append(lines, h.hostStack(ctx)...)
	}
	return strings.Join(lines, "\n")
}

// runningKernel is a kernel, and the ranks on which it was at the same place.
type runningKernel struct {
	cudagdb.Kernel
	ranks []int // none unless the job has a launcher
}

func (k runningKernel) String() string {
	if len(k.ranks) == 0 {
		return "kernel " + k.Kernel.String()
	}
	return fmt.Sprintf("kernel %s on %s", k.Kernel, result.NameRanks(k.ranks))
}

// answer is what cuda-gdb said of one process.
type answer struct {
	kernels []cudagdb.Kernel
	err     error
}

// runningKernels returns the job's kernels, the likeliest culprit first, and notes
// on why there are no more.
func (h hang) runningKernels(ctx context.Context) (kernels []runningKernel, notes []string) {
	pids := h.usingCUDA()
	if len(pids) == 0 {
		return nil, nil
	}
	debugger, err := cudagdb.Find()
	if err != nil {
		return nil, []string{"to see which kernel was running, install cuda-gdb"}
	}
	answers := make([]answer, len(pids))
	var asking sync.WaitGroup
	for i, pid := range pids {
		asking.Go(func() { answers[i] = h.ask(ctx, debugger, pid) })
	}
	asking.Wait()

	for i, a := range answers {
		if a.err != nil {
			notes = append(notes, "cuda-gdb could not tell which kernel was running: "+a.err.Error())
		}
		for _, k := range a.kernels {
			kernels = addKernel(kernels, k, h.rankOf(pids[i]))
		}
	}
	if len(kernels)+len(notes) == 0 {
		return nil, []string{"no kernel was running"}
	}
	// A kernel with no source line is most likely a library's, such as NCCL's, which waits for another.
	slices.SortStableFunc(kernels, func(a, b runningKernel) int { return cmp.Compare(min(b.Line(), 1), min(a.Line(), 1)) })
	return kernels, slices.Compact(notes)
}

func addKernel(kernels []runningKernel, k cudagdb.Kernel, ranks []int) []runningKernel {
	i := slices.IndexFunc(kernels, func(other runningKernel) bool { return other.Kernel.String() == k.String() })
	if i < 0 {
		return append(kernels, runningKernel{k, ranks})
	}
	kernels[i].ranks = slices.Compact(slices.Sorted(slices.Values(slices.Concat(kernels[i].ranks, ranks))))
	return kernels
}

// usingCUDA returns the processes that may have kernels. A launcher has none, though
// it may have loaded the driver.
func (h hang) usingCUDA() []int {
	pids := slices.DeleteFunc(slices.Clone(h.pids), func(pid int) bool {
		return len(h.job.GPUs) == 0 || !cudagdb.HasDriver(pid) || h.job.launcher().Used() && h.rankOf(pid) == nil
	})
	return pids[:min(len(pids), maxAsked)]
}

// rankOf returns the rank that a process belongs to, as a list of one or none.
func (h hang) rankOf(pid int) []int {
	if rank, ok := ranks.Of(pid); ok && h.job.launcher().Used() {
		return []int{rank}
	}
	return nil
}

func (h hang) ask(ctx context.Context, debugger string, pid int) answer {
	slot := h.executor.NewSlot(0)
	defer slot.Close()
	env := h.executor.Mask(os.Environ(), h.job.GPUs, h.job.numbered())
	_, output, cause := slot.Exec(ctx, cudagdb.Command(debugger, pid, env, h.tmp), debuggerLimit)
	kernels, err := cudagdb.Read(output)
	if kernels == nil {
		err = cmp.Or(cause, err) // told to stop before it has attached, it says that there are none
	}
	return answer{kernels, err}
}

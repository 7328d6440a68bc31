package worker

import (
	"context"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/cordon-ci/cordon/internal/clip"
	"github.com/cordon-ci/cordon/internal/cudagdb"
	"github.com/cordon-ci/cordon/internal/result"
	"github.com/cordon-ci/cordon/isolate"
)

var (
	stackLine    = regexp.MustCompile(`(?m)^(?:#\d+ |Thread \d+ \().*$`)
	frameAddress = regexp.MustCompile(`0x[0-9a-f]+ in `)
)

// stacksIn returns the stacks in gdb's output, less addresses and the frames
// that have no name, which are most of the driver's.
func stacksIn(output string) string {
	lines := stackLine.FindAllString(frameAddress.ReplaceAllString(output, ""), -1)
	return strings.Join(slices.DeleteFunc(lines, func(line string) bool { return strings.Contains(line, " ?? ()") }), "\n")
}

// hostStack says where the job's threads are, if a debugger is installed and may attach. The
// test may be the innermost process, behind a wrapper, or the outermost, with helpers of its own.
func (h hang) hostStack(ctx context.Context) (lines []string) {
	// gdb first: cuda-gdb takes longer to attach to a process with a context.
	debugger, err := exec.LookPath("gdb")
	if err != nil {
		debugger, err = cudagdb.Find()
	}
	if err != nil || len(h.pids) == 0 {
		return nil
	}
	outermost, innermost := h.pids[0], h.pids[len(h.pids)-1]
	switch rank := h.rankOf(innermost); {
	case rank != nil:
		return h.stackOf(ctx, debugger, innermost, "host stack of "+result.NameRanks(rank)+":")
	case outermost != innermost:
		lines = h.stackOf(ctx, debugger, innermost, "host stack of the last process that it started:")
	}
	return append(h.stackOf(ctx, debugger, outermost, "host stack:"), lines...)
}

func (h hang) stackOf(ctx context.Context, debugger string, pid int, title string) []string {
	const maxStack = 8 << 10
	slot := h.executor.NewSlot(0)
	defer slot.Close()
	_, output, _ := slot.Exec(ctx, isolate.Command{
		Args: []string{debugger, "-nx", "-batch", "-p", strconv.Itoa(pid), "-ex", "thread apply all -ascending bt 16"},
		Env:  append(os.Environ(), "DEBUGINFOD_URLS=", "TMPDIR="+h.tmp),
	}, debuggerLimit)
	stack := stacksIn(output)
	if stack == "" {
		return nil
	}
	return []string{title, clip.String(stack, maxStack)}
}

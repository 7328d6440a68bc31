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

// hostStack says where the threads of the innermost process are, if a debugger is
// installed and may attach to it.
func (h hang) hostStack(ctx context.Context) []string {
	const maxStack = 8 << 10
	// gdb first: cuda-gdb takes longer to attach to a process with a context.
	debugger, err := exec.LookPath("gdb")
	if err != nil {
		debugger, err = cudagdb.Find()
	}
	if err != nil || len(h.pids) == 0 {
		return nil
	}
	pid, slot := h.pids[len(h.pids)-1], h.executor.NewSlot(0)
	defer slot.Close()
	_, output, _ := slot.Exec(ctx, isolate.Command{
		Args: []string{debugger, "-nx", "-batch", "-p", strconv.Itoa(pid), "-ex", "thread apply all -ascending bt 16"},
		Env:  append(os.Environ(), "DEBUGINFOD_URLS=", "TMPDIR="+h.tmp),
	}, debuggerLimit)
	stack := stacksIn(output)
	if stack == "" {
		return nil
	}
	title := "host stack:"
	if rank := h.rankOf(pid); rank != nil {
		title = "host stack of " + result.NameRanks(rank) + ":"
	}
	return []string{title, clip.String(stack, maxStack)}
}

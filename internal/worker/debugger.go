package worker

import (
	"context"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"

	"github.com/cordon-ci/cordon/internal/clip"
	"github.com/cordon-ci/cordon/internal/cudagdb"
	"github.com/cordon-ci/cordon/internal/result"
	"github.com/cordon-ci/cordon/isolate"
)

var stackLine = regexp.MustCompile(`(?m)^(?:#\d+ |Thread \d+ ).*$`)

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
	stack := strings.Join(stackLine.FindAllString(output, -1), "\n")
	if stack == "" {
		return nil
	}
	title := "host stack:"
	if rank := h.rankOf(pid); rank != nil {
		title = "host stack of " + result.NameRanks(rank) + ":"
	}
	return []string{title, clip.String(stack, maxStack)}
}

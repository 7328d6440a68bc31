package worker

import (
	"context"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/cordon-ci/cordon/internal/clip"
	"github.com/cordon-ci/cordon/isolate"
	"github.com/cordon-ci/cordon/suites"
)

// describeTimeout returns the message for a job whose time is up, and whose
// processes are still there to be looked at.
func (x *Executor) describeTimeout(ctx context.Context, j Job, limit time.Duration, pids []int) string {
	message := "timed out after " + limit.String()
	// No stack is taken of a test that prints its own, or that is run again anyway.
	if !suites.TraitsOf(j.Tests[0].Kind).PrintsStack && !j.Batch && !j.FastStart && !j.Guard && !j.Sanitized() {
		message += x.backtrace(ctx, pids)
	}
	return message
}

var stackLine = regexp.MustCompile(`(?m)^(?:#\d+ |Thread \d+ ).*$`)

// backtrace says where the innermost of a hung test's processes is, if a
// debugger is installed and may attach to it.
func (x *Executor) backtrace(ctx context.Context, pids []int) string {
	const (
		limit    = 15 * time.Second // reading a large program's symbols takes a few
		maxStack = 8 << 10
	)
	// gdb first: cuda-gdb takes far longer to attach to a process with a context.
	debugger, err := exec.LookPath("gdb")
	if err != nil {
		debugger, err = exec.LookPath("cuda-gdb")
	}
	if err != nil || len(pids) == 0 {
		return ""
	}
	slot := x.NewSlot(0)
	defer slot.Close()
	_, output, _ := slot.Exec(ctx, isolate.Command{
		Args: []string{debugger, "-nx", "-batch", "-p", strconv.Itoa(pids[len(pids)-1]), "-ex", "thread apply all -ascending bt 16"},
		Env:  append(os.Environ(), "DEBUGINFOD_URLS="),
	}, limit)
	stack := strings.Join(stackLine.FindAllString(output, -1), "\n")
	if stack == "" {
		return ""
	}
	return "\n" + clip.String(stack, maxStack)
}

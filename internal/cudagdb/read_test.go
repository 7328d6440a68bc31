package cudagdb

import (
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
)

func capture(t testing.TB, name string) string {
	t.Helper()
	text, err := os.ReadFile("testdata/" + name + ".txt")
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestCaptures(t *testing.T) {
	for name, want := range map[string]string{
		"cupy":           "[handshake::wait_for_flag at wait_for_flag.cu:10] <nil>",
		"two-streams":    "[ring::produce at two.cu:7 ring::consume at two.cu:7] <nil>",
		"no-lineinfo":    "[ring::produce ring::consume] <nil>",
		"idle":           "[] <nil>",
		"starting":       "[] <nil>",
		"under-memcheck": "[] The CUDA driver hit an internal error while attaching to the application: CUresult=10",
	} {
		if got := fmt.Sprintln(Read(capture(t, name))); got != want+"\n" {
			t.Errorf("%s: got %swant %s", name, got, want)
		}
	}
}

func TestOutputThatEndsEarly(t *testing.T) {
	whole := capture(t, "two-streams")
	beforeStacks, _, _ := strings.Cut(whole, "#0")
	if got := fmt.Sprintln(Read(beforeStacks)); got != "[ring::consume ring::produce] <nil>\n" {
		t.Errorf("with the table alone: %s", got)
	}
	beforeTable, _, _ := strings.Cut(whole, "Thread 1 ")
	for _, output := range []string{beforeTable, ""} {
		if kernels, err := Read(output); err == nil {
			t.Errorf("no answer was taken for %v", kernels)
		}
	}
}

// No capture was taken in the code of the toolkit, so this renames the file of one.
func TestTheUsersLineComesBeforeTheToolkits(t *testing.T) {
	kernels, _ := Read(strings.ReplaceAll(capture(t, "two-streams"), "/src/ring/two.cu", "/usr/local/cuda/include/atomics.hpp"))
	if got := fmt.Sprint(kernels); got != "[ring::produce at two.cu:6 ring::consume at two.cu:6]" {
		t.Errorf("got %s", got)
	}
}

// cuda-gdb is built on gdb, which gives the same reason for not attaching.
func TestAttachRefused(t *testing.T) {
	runtime.LockOSThread() // this thread is the tracer, and a process can have only one
	traced := exec.Command("sleep", "60")
	traced.SysProcAttr = &syscall.SysProcAttr{Ptrace: true}
	if err := traced.Start(); err != nil {
		t.Skip("this system allows no tracing:", err)
	}
	defer func() { _ = traced.Process.Kill() }()
	output, _ := exec.Command("gdb", "-nx", "-batch", "-p", strconv.Itoa(traced.Process.Pid)).CombinedOutput()
	if _, err := Read(string(output) + capture(t, "idle")); err == nil || !strings.Contains(err.Error(), "ptrace_scope") {
		t.Errorf("got %v for:\n%s", err, output)
	}
}

func FuzzRead(f *testing.F) {
	f.Add(capture(f, "two-streams"))
	f.Fuzz(func(t *testing.T, output string) {
		kernels, err := Read(output)
		if err != nil && kernels != nil || slices.ContainsFunc(kernels, func(k Kernel) bool { return strings.Contains(k.String(), "\n") }) {
			t.Errorf("got %q, %v", kernels, err)
		}
	})
}

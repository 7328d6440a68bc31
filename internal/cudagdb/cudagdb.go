// Package cudagdb asks cuda-gdb which kernels a living process is running. It
// makes the command and reads the answer, and leaves the running to its caller.
package cudagdb

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/cordon-ci/cordon/internal/check/toolkit"
	"github.com/cordon-ci/cordon/isolate"
)

const program = "cuda-gdb"

// maxKernels is how many of a process's kernels are asked for their lines. Only
// work in several streams makes more than one run at a time.
const maxKernels = 4

// Find returns the path of cuda-gdb.
func Find() (string, error) { return toolkit.Find(program, "bin") }

// HasDriver reports whether a process has loaded the CUDA driver. A shell or a
// launcher has not, and has no kernels.
func HasDriver(pid int) bool {
	maps, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/maps")
	return bytes.Contains(maps, []byte("/libcuda.so"))
}

// Command returns the command whose output [Read] takes. cuda-gdb talks to the
// driver through files in TMPDIR, and can't attach unless it has the process's.
func Command(path string, pid int, env []string, tmpdir string) isolate.Command {
	// cuda-gdb 13.2 reads its input while it attaches, and quits at the end of that.
	// A FIFO that is also open for writing has no end.
	const withEndlessInput = `mkfifo "$0" && exec "$@" <>"$0"`
	fifo := filepath.Join(tmpdir, program+"-input-"+strconv.Itoa(pid))
	args := []string{"/bin/sh", "-c", withEndlessInput, fifo, path, "-nx", "-batch", "-p", strconv.Itoa(pid), "-ex", "info cuda kernels"}
	for id := range maxKernels {
		args = append(args, "-ex", "cuda kernel "+strconv.Itoa(id), "-ex", "bt")
	}
	return isolate.Command{Args: args, Env: slices.Concat(env, []string{"TMPDIR=" + tmpdir, "DEBUGINFOD_URLS="})}
}

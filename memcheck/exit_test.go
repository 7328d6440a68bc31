package memcheck

import (
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/cordon-ci/cordon/isolate"
)

func TestAnExitCodeIsNotASignal(t *testing.T) {
	for _, shell := range []string{"/bin/sh", "bash"} {
		for script, want := range map[string]isolate.Exit{
			"exit 0":        {},
			"exit 134":      {Code: 134},
			"exit 139":      {Code: 139},
			"exit 177":      {Code: 177},
			"exit 255":      {Code: 255},
			"kill -ABRT $$": {Signal: syscall.SIGABRT},
			"kill -SEGV $$": {Signal: syscall.SIGSEGV},
			"kill -KILL $$": {Signal: syscall.SIGKILL},
			"kill -USR1 $$": {Signal: syscall.SIGUSR1},
			"kill -TERM $$": {Signal: syscall.SIGTERM},
			"kill -PIPE $$": {Signal: syscall.SIGPIPE},
			"kill -49 $$":   {Signal: 49},
		} {
			path := filepath.Join(t.TempDir(), "status")
			cmd := exec.Command(shell, append(recordExit(path)[1:], "sh", "-c", "ulimit -c 0; echo said >&2; "+script)...)
			output, err := cmd.CombinedOutput()
			if got, ok := recordedExit(path); got != want || !ok || err != nil || string(output) != "said\n" {
				t.Errorf("%q under %s: %v (recorded: %t), output %q, error %v; want %v", script, shell, got, ok, output, err, want)
			}
		}
	}
}

func TestAShellThatWasKilledRecordsNoExit(t *testing.T) {
	path := filepath.Join(t.TempDir(), "status")
	words := append(recordExit(path), "sh", "-c", "kill -KILL $PPID")
	err := exec.Command(words[0], words[1:]...).Run()
	if exit, ok := recordedExit(path); ok || err == nil {
		t.Errorf("recorded %v; the shell ended with %v", exit, err)
	}
}

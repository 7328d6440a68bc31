package memcheck

import (
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/cordon-ci/cordon/isolate"
)

// A shell gives a program that a signal killed the status of signalBase plus the
// signal's number, which the program could also have exited with. It tells the two
// apart only by a notice, such as "Aborted", on its own standard error.
const signalBase, lastSignal = 128, 64

// unannounced lists the signals for which some shell prints no notice.
var unannounced = []syscall.Signal{syscall.SIGINT, syscall.SIGPIPE, syscall.SIGTERM}

// exitScript sends the shell's standard error to the file $0, and then the status
// of the program. The program keeps the standard error that the shell had.
const exitScript = `exec 9>&2 2>"$0"; (exec "$@" 2>&9 9>&-); echo $? >&2`

// recordExit returns the words to put before a command, to have its end recorded in a file.
func recordExit(path string) []string { return []string{"/bin/sh", "-c", exitScript, path} }

// recordedExit returns how the program ended, if the shell lived to record that.
func recordedExit(path string) (isolate.Exit, bool) {
	text, _ := os.ReadFile(path)
	lines := strings.Split(strings.TrimSpace(string(text)), "\n")
	code, err := strconv.Atoi(lines[len(lines)-1])
	signal, noticed := syscall.Signal(code-signalBase), len(lines) > 1
	if signal > 0 && signal <= lastSignal && (noticed || slices.Contains(unannounced, signal)) {
		return isolate.Exit{Signal: signal}, true
	}
	return isolate.Exit{Code: code}, err == nil
}

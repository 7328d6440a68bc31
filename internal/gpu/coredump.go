package gpu

import (
	"os"
	"slices"
	"strings"
)

// UnsetCoreDumps removes CUDA's core dump variables from this process's
// environment, so that no child inherits them, and returns their names. With core
// dumps on, the calls after a wild write report no error and the process may exit
// with 0. compute-sanitizer refuses to work with some of the variables.
func UnsetCoreDumps() (names []string) {
	for _, pair := range os.Environ() {
		if name, _, _ := strings.Cut(pair, "="); strings.HasPrefix(name, "CUDA_") && strings.Contains(name, "_COREDUMP") {
			_ = os.Unsetenv(name) // it never fails on Linux
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// coreDumpSwitches turn core dumps on. The other variables only shape them.
var coreDumpSwitches = []string{"CUDA_ENABLE_COREDUMP_ON_EXCEPTION", "CUDA_ENABLE_USER_TRIGGERED_COREDUMP"}

// CoreDumpSwitch returns the name of a variable that turns core dumps on, or "".
func CoreDumpSwitch(getenv func(name string) string) string {
	for _, name := range coreDumpSwitches {
		if value := getenv(name); value != "" && value != "0" {
			return name
		}
	}
	return ""
}

package worker

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// portPeriod is far less than the time for which tests must hold a port to collide over it.
const portPeriod = 10 * time.Millisecond

// watchPorts looks at some processes until ctx ends. The returned function then
// reports whether any of them was seen to have a port.
func watchPorts(ctx context.Context, processes func() []int) (held func() bool) {
	seen := make(chan bool, 1)
	go func() {
		found := false
		for !found && pause(ctx, portPeriod) == nil {
			found = slices.ContainsFunc(processes(), hasPort)
		}
		seen <- found
	}()
	return func() bool { return <-seen }
}

// hasPort reports whether a process has a TCP or UDP socket with an address.
func hasPort(pid int) bool {
	const inodeColumn = 9
	proc := fmt.Sprint("/proc/", pid)
	descriptors, _ := filepath.Glob(proc + "/fd/*")
	open := map[string]bool{}
	for _, descriptor := range descriptors {
		target, _ := os.Readlink(descriptor) // it may have been closed since
		open[target] = true
	}
	for _, protocol := range []string{"tcp", "tcp6", "udp", "udp6"} {
		table, _ := os.ReadFile(proc + "/net/" + protocol)
		for row := range strings.Lines(string(table)) {
			if columns := strings.Fields(row); len(columns) > inodeColumn && open["socket:["+columns[inodeColumn]+"]"] {
				return true
			}
		}
	}
	return false
}

package isolate

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// killWait is how long a killed process may take to go. Releasing a large GPU
// context takes seconds; one stuck in the driver never goes.
const killWait = 30 * time.Second

// process names one process for good: ids are reused, but not with the same
// start time.
type process struct {
	pid   int
	start string
}

// inspect reads a process's identity and parent, if it is alive.
func inspect(pid int) (p process, parent int, alive bool) {
	stat, err := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/stat")
	// Fields count from after the program's name, which may hold anything.
	const stateField, parentField, threadsField, startField = 0, 1, 17, 19
	fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
	if err != nil || len(fields) <= startField {
		return process{}, 0, false
	}
	parent, _ = strconv.Atoi(fields[parentField])
	// A zombie with other threads has yet to release what it holds.
	dead := fields[stateField] == "Z" && fields[threadsField] == "1"
	return process{pid, fields[startField]}, parent, !dead
}

// descendants lists the living processes below root, parents first, less the
// branches of those children that are to be left out.
func descendants(root int, leaveOut ...func(child process) bool) []process {
	entries, _ := os.ReadDir("/proc")
	children := map[int][]process{}
	for _, entry := range entries {
		if pid, err := strconv.Atoi(entry.Name()); err == nil {
			if p, parent, alive := inspect(pid); alive {
				children[parent] = append(children[parent], p)
			}
		}
	}
	tree := children[root]
	for _, out := range leaveOut {
		tree = slices.DeleteFunc(tree, out)
	}
	for i := 0; i < len(tree); i++ {
		tree = append(tree, children[tree[i].pid]...)
		delete(children, tree[i].pid)
	}
	return tree
}

// signal reaches p and no other: the handle is checked after it is opened.
func (p process) signal(signals ...os.Signal) {
	handle, err := os.FindProcess(p.pid)
	if err != nil {
		return
	}
	defer func() { _ = handle.Release() }()
	if now, _, _ := inspect(p.pid); now == p {
		for _, s := range signals {
			_ = handle.Signal(s) // it may have just exited
		}
	}
}

// endAll sends the listed processes TERM, and KILL once patience has run out,
// until none is left.
func endAll(patience context.Context, list func() []process) error {
	asked := map[process]bool{}
	deadline := time.Now().Add(grace + killWait)
	// A scan can miss a process whose parent exits meanwhile, so it takes two
	// empty ones in a row to be sure.
	for pause, empty := time.Millisecond, 0; empty < 2; {
		tree := list()
		if len(tree) == 0 {
			empty++
			continue
		}
		if time.Now().After(deadline) {
			return fmt.Errorf("%w: process %d survived SIGKILL for %s", ErrLost, tree[0].pid, killWait)
		}
		for _, p := range tree {
			if patience.Err() != nil {
				p.signal(unix.SIGKILL)
			} else if !asked[p] {
				p.signal(unix.SIGTERM, unix.SIGCONT)
				asked[p] = true
			}
		}
		time.Sleep(pause)
		pause, empty = min(2*pause, 50*time.Millisecond), 0
	}
	return nil
}

func killAll(list func() []process) error {
	now, cancel := context.WithCancel(context.Background())
	cancel()
	return endAll(now, list)
}

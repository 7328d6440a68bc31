package isolate

import (
	"context"
	"io"
	"slices"
	"sync"
)

// Tree is the processes below a [Keeper] or a [Branch]. Its methods may be
// called at any time.
type Tree struct {
	root    process // a subreaper, and no part of the tree
	output  *output
	hurried context.Context

	mu     sync.Mutex
	spared map[process]bool
}

// list returns the tree's processes, parents first, less any that are left
// out among the root's children, and all below those.
func (t *Tree) list(leaveOut ...process) []process {
	found := descendants(t.root.pid, func(child process) bool { return slices.Contains(leaveOut, child) })
	if !t.root.alive() {
		return nil // its id may be a stranger's by now
	}
	return found
}

// Capture sends all later output of the tree's processes, standard and error,
// to w. What they have already written goes to the previous writer, which is
// never called again once Capture returns. At first it is discarded.
func (t *Tree) Capture(w io.Writer) { t.output.redirect(w) }

// Spare marks the processes that are alive now as ones that Sweep leaves
// alone. The two serve a long-running process that forks work of its own.
func (t *Tree) Spare() {
	spared := map[process]bool{}
	for _, p := range t.list() {
		spared[p] = true
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.spared = spared
}

// Sweep ends every process of the tree that was not spared.
func (t *Tree) Sweep() error {
	t.mu.Lock()
	spared := t.spared
	t.mu.Unlock()
	return t.end(spared)
}

func (t *Tree) end(spared map[process]bool) error {
	patience, cancel := context.WithTimeout(t.hurried, grace)
	defer cancel()
	return endAll(patience, func() []process {
		return slices.DeleteFunc(t.list(), func(p process) bool { return spared[p] })
	})
}

// Processes returns the ids of the tree's living processes, parents first.
func (t *Tree) Processes() []int {
	var pids []int
	for _, p := range t.list() {
		pids = append(pids, p.pid)
	}
	return pids
}

// Owns reports whether the process with this id is in the tree, or is its root.
func (t *Tree) Owns(pid int) bool {
	for pid > 1 && pid != t.root.pid {
		_, pid, _ = inspect(pid)
	}
	return pid > 1
}

package isolate

import (
	"context"
	"fmt"
	"os"
	"time"
)

// pulse is how often a branch's root is looked at. It is not our child, so its
// exit can't be waited for.
const pulse = 100 * time.Millisecond

// Branch is a part of a keeper's tree that is kept apart from the rest, so that
// one process can fork for several users at once.
type Branch struct {
	Tree
	keeper *Tree
	trunk  process // the root's parent
}

// Branch returns the branch below the process with this id. That process must
// have been forked by the keeper's command, make itself a subreaper, and have its
// children write to the pipe, which Wait closes.
func (k *Keeper) Branch(pid int, pipe *os.File) (*Branch, error) {
	root, parent, alive := inspect(pid)
	trunk, grandparent, _ := inspect(parent)
	if !alive || grandparent != k.root.pid {
		return nil, fmt.Errorf("process %d was not forked by the keeper's command", pid)
	}
	return &Branch{Tree{root: root, output: newOutput(pipe), hurried: k.hurried}, &k.Tree, trunk}, nil
}

// Wait waits until the branch's root exits or ctx ends, then kills what is left
// of the branch. It must be called once.
func (b *Branch) Wait(ctx context.Context) error {
	defer b.output.close()
	for ctx.Err() == nil && b.root.alive() {
		select {
		case <-ctx.Done():
		case <-time.After(pulse):
		}
	}
	return killAll(func() []process {
		if b.root.alive() {
			return []process{b.root}
		}
		// Without their root they have fallen to the keeper, beside the trunk.
		return b.keeper.list(b.trunk)
	})
}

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
	trunk *Tree
}

// Branch returns the branch below the process with this id. That process must
// have been forked by a spared one, make itself a subreaper, and have its
// children write to the pipe, which Wait closes.
func (k *Keeper) Branch(pid int, pipe *os.File) (*Branch, error) {
	root, _, alive := inspect(pid)
	if !alive || !k.Owns(pid) {
		return nil, fmt.Errorf("process %d is not in the keeper's tree", pid)
	}
	return &Branch{Tree{root: root, output: newOutput(pipe), hurried: k.hurried}, &k.Tree}, nil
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
		// Without their root they have fallen to the keeper, beside the spared.
		return b.trunk.list(b.trunk.sparedNow())
	})
}

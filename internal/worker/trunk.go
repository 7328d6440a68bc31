package worker

import (
	"context"
	"encoding/json"
	"errors"
	"strconv"
	"sync"
)

// trunk is a parent that slots share, so that a suite's start is paid for once.
// It runs no job itself, but forks a parent for each slot.
type trunk struct {
	*parent
	users int           // guarded by its trunks
	turn  chan struct{} // is full while a slot talks to it
	err   error         // why it is of no more use; guarded by turn
}

// trunks holds the trunks that are in use.
type trunks struct {
	mu    sync.Mutex
	byKey map[parentKey]*trunk
}

// join returns the trunk for a key, which start starts if need be.
func (ts *trunks) join(key parentKey, start func() (*parent, error)) (*trunk, error) {
	ts.mu.Lock()
	defer ts.mu.Unlock()
	t := ts.byKey[key]
	if t == nil || t.spent() {
		p, err := start()
		if err != nil {
			return nil, err
		}
		if ts.byKey == nil {
			ts.byKey = map[parentKey]*trunk{}
		}
		t = &trunk{parent: p, turn: make(chan struct{}, 1)}
		ts.byKey[key] = t
	}
	t.users++
	return t, nil
}

// leave undoes join. The last to leave a trunk ends it.
func (ts *trunks) leave(key parentKey, t *trunk) {
	ts.mu.Lock()
	t.users--
	last := t.users == 0
	if last && ts.byKey[key] == t {
		delete(ts.byKey, key)
	}
	ts.mu.Unlock()
	if last {
		t.close()
	}
}

// branch forks a parent for jobs like j, once the trunk is ready.
func (t *trunk) branch(ctx context.Context, j Job) (*parent, error) {
	select {
	case t.turn <- struct{}{}:
		defer func() { <-t.turn }()
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	if t.err != nil {
		return nil, t.err
	}
	if err := t.await(ctx); err != nil {
		if ctx.Err() == nil {
			t.err = err
		}
		return nil, err
	}
	p, err := t.sprout(j)
	t.err = err
	return p, err
}

func (t *trunk) sprout(j Job) (_ *parent, err error) {
	p, c, err := t.shop.newParent(j, nil)
	if err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			p.discard()
		}
	}()
	output, err := p.fifo("output")
	if err != nil {
		return nil, err
	}
	if err := json.NewEncoder(t.requests).Encode(c); err != nil {
		return nil, errParentLost
	}
	// A reply that was left unread would be taken for the next slot's.
	reply, err := t.reply(t.shop.Hurry)
	if err != nil {
		return nil, err
	}
	pid, _ := strconv.Atoi(reply) // 0 is in no tree
	branch, err := t.keeper.Branch(pid, output)
	if err != nil {
		return nil, errors.Join(errParentLost, err)
	}
	p.follow(&branch.Tree, func(ctx context.Context) { _ = branch.Wait(ctx) })
	return p, nil
}

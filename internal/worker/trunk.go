package worker

import (
	"bufio"
	"context"
	"encoding/json"
	"strconv"
	"sync"

	"github.com/cordon-ci/cordon/isolate"
)

// trunk forks the parents of several slots, so that a suite's imports are paid
// for once. It runs none of the user's code, so the slots share none of its state.
type trunk struct {
	*server
	users int // guarded by its trunks
}

// trunks holds the trunks that are in use.
type trunks struct {
	sync.Mutex
	byKey map[parentKey]*trunk
}

// joinTrunk returns the trunk for jobs like j, which it starts if need be.
func (s *Shop) joinTrunk(key parentKey, j Job) (*trunk, error) {
	s.trunks.Lock()
	defer s.trunks.Unlock()
	t := s.trunks.byKey[key]
	if t == nil || t.isGone() {
		v, err := s.newServer()
		if err != nil {
			return nil, err
		}
		c, err := j.forker().Trunk(s.launch(j, v.scratch))
		if err == nil {
			err = v.start(s, s.place(j, c, v.scratch))
		}
		if err != nil {
			v.stop()
			return nil, err
		}
		if s.trunks.byKey == nil {
			s.trunks.byKey = map[parentKey]*trunk{}
		}
		t = &trunk{server: v}
		s.trunks.byKey[key] = t
	}
	t.users++
	return t, nil
}

// leaveTrunk undoes joinTrunk. The last to leave a trunk ends it.
func (s *Shop) leaveTrunk(key parentKey, t *trunk) {
	s.trunks.Lock()
	t.users--
	last := t.users == 0
	if last && s.trunks.byKey[key] == t {
		delete(s.trunks.byKey, key)
	}
	s.trunks.Unlock()
	if last {
		t.stop()
	}
}

// branch has the trunk fork p, with this command, as soon as it can.
func (t *trunk) branch(p *parent, c isolate.Command, replies *bufio.Scanner) error {
	output, err := p.fifo("output")
	if err != nil {
		return err
	}
	born := make(chan int, 1)
	go func() {
		// Both wait for the trunk. Each fails once its FIFO is closed.
		if json.NewEncoder(t.requests).Encode(c) == nil && replies.Scan() {
			pid, _ := strconv.Atoi(replies.Text()) // 0 is no branch
			born <- pid
		}
	}()
	p.follow(func(ctx context.Context) {
		select {
		case pid := <-born:
			if b, err := t.keeper.Branch(pid, output); err == nil {
				go p.listen(&b.Tree, replies)
				_ = b.Wait(ctx)
			}
		case <-t.gone:
		case <-ctx.Done(): // if it is yet born, it finds its folder gone
		}
	})
	return nil
}

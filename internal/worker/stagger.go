package worker

import (
	"context"
	"sync"
	"time"
)

// The time that an H100 spends on a new context. ci/bench measures the first as the driver's floor.
const (
	ContextCost     = 170 * time.Millisecond
	FastContextCost = 70 * time.Millisecond // with one device connection
)

// stagger keeps the parents on a GPU out of step. The driver shares its time among
// all that want a context, so children that begin together end together, and it
// idles while they exit.
type stagger struct {
	mu   sync.Mutex
	next map[string]time.Time // by GPU
}

// take returns how long a parent must wait before its first child.
func (s *stagger) take(j Job, now time.Time) time.Duration {
	if len(j.GPUs) == 0 {
		return 0
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.next == nil {
		s.next = map[string]time.Time{}
	}
	gpu, cost := j.GPUs[0], ContextCost
	if j.OneConnection() {
		cost = FastContextCost
	}
	wait := max(0, s.next[gpu].Sub(now))
	s.next[gpu] = now.Add(wait + cost)
	return wait
}

// pause waits, and returns ctx's cause if that ends first.
func pause(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(d):
		return nil
	}
}

package result

import "cmp"

// StreamWork is what a checker saw of the work that a test gave its streams.
type StreamWork struct {
	// Operations counts the kernels, copies and the like in each stream, in the order of
	// their first use. A checker may count several streams as one.
	Operations []int `json:"operations,omitempty"`
	// HostAccess is set if the host, or another process, can reach memory that they work on.
	HostAccess bool `json:"host_access,omitempty"`
	// Cut is set if the checker stopped delaying them before the test's end.
	Cut bool `json:"cut,omitempty"`
	// LastDelayed is the finding to make if nothing waits for the last operation that was delayed.
	LastDelayed *Finding `json:"last_delayed,omitempty"`
	Position    int      `json:"position,omitempty"` // of that operation among all those of its process
}

// Join returns the work of two processes together. Either may be nil.
func (w *StreamWork) Join(other *StreamWork) *StreamWork {
	if w == nil || other == nil {
		return cmp.Or(w, other)
	}
	both := *w
	if both.LastDelayed == nil {
		both.LastDelayed, both.Position = other.LastDelayed, other.Position
	}
	both.HostAccess, both.Cut = w.HostAccess || other.HostAccess, w.Cut || other.Cut
	both.Operations = make([]int, max(len(w.Operations), len(other.Operations)))
	for i := range both.Operations {
		both.Operations[i] = max(w.In(i), other.In(i))
	}
	return &both
}

// In returns the number of operations in a stream. The work may be nil.
func (w *StreamWork) In(stream int) int {
	if w == nil || stream >= len(w.Operations) {
		return 0
	}
	return w.Operations[stream]
}

// Asynchronous reports whether anything could overtake the work: another stream, or the host.
func (w *StreamWork) Asynchronous() bool { return w.In(1) > 0 || w.In(0) > 0 && w.HostAccess }

package worker

import (
	"context"
	"errors"
	"io"

	"github.com/cordon-ci/cordon/isolate"
)

// Server is what a fixture's set-up has left running, for the tests that come after it.
// It has the keeper and the TMPDIR that the set-up had.
type Server struct{ keeper *keeper }

// End ends whatever is left of it.
func (s *Server) End() {
	_ = s.keeper.Sweep() // it lets them clean up, and close kills the rest
	s.keeper.close()
}

// setsUp reports whether the job is a fixture's set-up.
func (j Job) setsUp() bool {
	needs := j.Tests[0].Case.Needs
	return needs != nil && needs.SetsUp
}

// setUpStarter starts a new process, and spares what that leaves running.
type setUpStarter struct{ freshStarter }

func (s setUpStarter) run(ctx context.Context, p *process) (err error) {
	only, left := p.ranks[0], false
	s.keeper.Capture(only.output)
	only.result.Exit, left, err = s.keeper.RunAndLeave(ctx, only.command)
	s.keeper.Capture(io.Discard)
	switch {
	case left && err == nil:
		s.slot.mu.Lock()
		defer s.slot.mu.Unlock()
		s.slot.server, s.slot.own, s.slot.scratch = &Server{s.keeper}, nil, ""
	case left, errors.Is(err, isolate.ErrLost):
		s.slot.dropKeeper()
	}
	return err
}

package main

import (
	"context"
	"errors"
	"io"
	"os"
	"os/signal"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/cordon-ci/cordon/internal/result"
)

// stopper gathers the reasons to end a run early. The first ends ctx, which
// asks tests to stop; a second signal ends hurry, which kills them.
type stopper struct {
	ctx, hurry context.Context
	stop       context.CancelCauseFunc
	rush       context.CancelFunc
}

func newStopper() *stopper {
	s := &stopper{}
	s.ctx, s.stop = context.WithCancelCause(context.Background())
	s.hurry, s.rush = context.WithCancel(context.Background())
	// With this, a write to a closed pipe is an error and not our death.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	signals := make(chan os.Signal, 1)
	for _, sig := range []os.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP} {
		if sig != syscall.SIGHUP || !signal.Ignored(sig) { // as by nohup
			signal.Notify(signals, sig)
		}
	}
	go func() {
		sig, _ := (<-signals).(syscall.Signal)
		s.stop(interrupted{result.Problemf(result.ExitInterrupted, "interrupted by %s", unix.SignalName(sig))})
		<-signals
		s.rush()
	}()
	return s
}

// interrupted marks a stop that a person or a CI system asked for.
type interrupted struct{ error }

func (i interrupted) Unwrap() error { return i.error }

func (s *stopper) wasInterrupted() bool { return errors.As(context.Cause(s.ctx), &interrupted{}) }

// within stops the run early enough that its reports are written by the deadline.
func (s *stopper) within(limit time.Duration, started time.Time) {
	// Half of the margin is for tests to end, and half for the reports.
	margin := min(limit/10, 20*time.Second)
	left := time.Until(started.Add(limit))
	time.AfterFunc(left-margin, func() {
		s.stop(result.Problemf(result.ExitInterrupted, "out of time: --run-timeout is %s", limit))
	})
	time.AfterFunc(left-margin/2, s.rush)
}

// watch returns a writer that stops the run once nobody reads w, as after `| head`.
func (s *stopper) watch(w io.Writer) io.Writer { return watchedWriter{w, s} }

type watchedWriter struct {
	io.Writer
	*stopper
}

func (w watchedWriter) Write(p []byte) (int, error) {
	n, err := w.Writer.Write(p)
	if errors.Is(err, syscall.EPIPE) {
		w.stop(result.Problemf(result.ExitInterrupted, "interrupted: standard output was closed"))
	}
	return n, err
}

package worker

import (
	"context"
	"errors"
	"io"
	"path/filepath"
	"time"

	"github.com/cordon-ci/cordon/internal/check"
	"github.com/cordon-ci/cordon/internal/result"
	"github.com/cordon-ci/cordon/isolate"
	"github.com/cordon-ci/cordon/suites"
)

// launcher runs a job's command to its end, in a new process or a forked one.
type launcher interface {
	// launch returns ctx's cause if that ended the process.
	launch(ctx context.Context, c isolate.Command, output io.Writer) (isolate.Exit, error)
	// processes lists what is running, parents first.
	processes() []int
	// sharedWatches returns the watches that the process inherits.
	sharedWatches() []sharedWatch
}

// process is how a job's process ran and ended.
type process struct {
	progress
	launch suites.Launch
	result suites.ProcessResult
	cause  error // why it did not end by itself
}

// execute runs the job's process, and puts in the attempt when it ran and what
// its tools saw. An error is the machine's, or ctx's cause.
func (s *Slot) execute(ctx context.Context, j Job, a *result.Attempt) (*process, error) {
	x := s.executor
	scratch, err := s.emptyScratch()
	if err != nil {
		return nil, err
	}
	p := &process{launch: x.launch(j, scratch)}
	command, err := j.Tests[0].Case.Program.Command(p.launch)
	if errors.Is(err, suites.ErrUnrunnable) {
		a.Start, p.current, p.cause = time.Now(), -1, err
		return p, nil
	}
	if err != nil {
		return nil, err
	}
	launcher, err := s.launcher(ctx, j)
	if err != nil {
		return nil, err
	}
	watches := x.newWatches(j, scratch, launcher.sharedWatches())
	if command, err = watches.prepare(x.place(j, command, s.index, scratch)); err != nil {
		return nil, err
	}

	log := newOutputLog(filepath.Join(x.Logs, j.Log), x.Echo)
	start := time.Now()
	supervisor := x.supervise(ctx, j, launcher)
	s.setSupervisor(supervisor)
	defer s.setSupervisor(nil)
	if j.OneStream {
		go supervisor.endAtSecondStream(watches)
	}
	exit, cause := launcher.launch(supervisor.ctx, command, io.MultiWriter(supervisor, log))
	p.progress, p.cause = supervisor.stop(), cause
	if cause == nil && p.timeoutMessage != "" {
		p.cause = errTimeout // it ended while a debugger looked at it, and perhaps because of that
	}
	a.Start, a.Duration = start, result.SecondsOf(time.Since(start))

	p.result, err = log.close()
	evidence := check.Evidence{Exit: exit, Output: p.result.Output, Attempt: a}
	watches.read(&evidence)
	p.result.Exit, a.Findings = evidence.Exit, x.excuse(j, a.Findings)
	return p, err
}

// launcher forks where it can, and otherwise starts afresh.
func (s *Slot) launcher(ctx context.Context, j Job) (launcher, error) {
	if p := s.readyParent(ctx, j); p != nil {
		return p, nil
	}
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	k, err := s.keeper()
	return freshLauncher{slot: s, keeper: k}, err
}

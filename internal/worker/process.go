package worker

import (
	"context"
	"io"
	"path/filepath"
	"time"

	"github.com/cordon-ci/cordon/internal/result"
	"github.com/cordon-ci/cordon/isolate"
	"github.com/cordon-ci/cordon/suites"
)

// launcher runs a job's command to its end, in a new process or a forked one.
type launcher interface {
	// launch returns ctx's cause if that ended the process.
	launch(ctx context.Context, c isolate.Command, output io.Writer) (ending, error)
	// processes lists what is running, parents first.
	processes() []int
}

// ending is how a process ended, and what the sanitizer said of it.
type ending struct {
	exit      isolate.Exit
	findings  []result.Finding
	unchecked string
	overflow  bool
}

// process is all that was seen of a job's process.
type process struct {
	ending
	progress
	launch   suites.Launch
	remains  suites.ProcessResult
	cause    error // why it did not end by itself
	start    time.Time
	duration time.Duration
}

// execute runs the job's process. An error is the machine's, or ctx's cause.
func (s *Slot) execute(ctx context.Context, j Job) (*process, error) {
	scratch, err := s.emptyScratch()
	if err != nil {
		return nil, err
	}
	p := &process{launch: s.executor.launch(j, scratch)}
	command, err := j.Tests[0].Case.Program.Command(p.launch)
	if err != nil {
		return nil, err
	}
	launcher, err := s.launcher(ctx, j, scratch)
	if err != nil {
		return nil, err
	}

	log := newLog(filepath.Join(s.executor.Logs, j.Log), s.executor.Echo)
	p.start = time.Now()
	w := s.executor.watch(ctx, j, launcher)
	p.ending, p.cause = launcher.launch(w.ctx, s.executor.place(j, command, scratch), io.MultiWriter(w, log))
	p.progress, p.duration = w.stop(), time.Since(p.start)
	p.remains, err = log.close()
	p.remains.Exit = p.exit
	return p, err
}

// launcher forks where it can, and otherwise starts afresh.
func (s *Slot) launcher(ctx context.Context, j Job, scratch string) (launcher, error) {
	if p := s.readyParent(ctx, j); p != nil {
		return p, nil
	}
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	k, err := s.keeper()
	return &starter{slot: s, keeper: k, job: j, scratch: scratch}, err
}

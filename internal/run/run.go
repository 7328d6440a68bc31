// Package run sets a run up and carries it out. It finds the machine's GPUs,
// lists and selects the tests, and opens the journal. Then its driver feeds
// events to the dispatcher (package dispatch), which makes every decision, and
// does as it is told: it starts and ends processes, writes the journal, and
// keeps the console up to date.
package run

import (
	"context"
	"sync"
	"time"

	"github.com/cordon-ci/cordon/internal/config"
	"github.com/cordon-ci/cordon/internal/dispatch"
	"github.com/cordon-ci/cordon/internal/plan"
	"github.com/cordon-ci/cordon/internal/report/console"
	"github.com/cordon-ci/cordon/internal/result"
)

// Request is what the user asked for.
type Request struct {
	Config  *config.Resolved
	Targets []string
	Args    []string // for each test program
	// Borrowed holds, by kind of suite, one of Args that was typed as if it were
	// cordon's own flag. Every suite must then be of that kind.
	Borrowed map[string]string
	Command  []string // cordon's own arguments, for a resume to repeat
	Unset    []string // the variables that cordon inherited, and does not hand on
	Version  string
	Started  time.Time
	Console  *console.Console
	// Hurry ends when a stop must not wait for tests to clean up.
	Hurry context.Context
	// Task is set for one shard of a run on Slurm, which may be preempted. It
	// leaves history and the last run to its submitter.
	Task bool
}

// Run runs the request. When ctx ends it stops, for ctx's cause, and still
// returns a full report. An error means that no test was run.
func Run(ctx context.Context, req Request) (*result.Run, error) {
	checks, err := LoadChecks(req.Config)
	if err != nil {
		return nil, err
	}
	s, err := open(ctx, req)
	if err != nil {
		return nil, err
	}
	defer s.close()
	if err := s.equip(ctx, checks); err != nil {
		return nil, err
	}

	// The driver, the self-test and pytest's parents all start while suites are listed.
	early := s.monitor.surveyIdle() // before any of them is on a GPU
	defer s.holdDriver()()
	selfTest := s.startSelfTest(ctx)
	s.warm()
	p, err := s.plan(ctx)
	selfTestErr := s.stepAside(selfTest())
	if err != nil {
		return nil, err
	}
	d, err := s.begin(p, checks)
	if err != nil {
		return nil, err
	}
	defer d.journal.Close()
	if selfTestErr != nil {
		early = append(early, dispatch.Stop{Why: selfTestErr})
	}
	d.drive(ctx, early...)
	d.end(ctx, p)

	report := d.journal.record.Report()
	if !req.Task {
		req.Remember(p, report, s.selection(report))
	}
	return report, nil
}

// holdDriver keeps the driver initialised until the returned function is called.
func (s *session) holdDriver() (release func()) {
	if !s.executor.HasGPUs {
		return func() {}
	}
	ctx, cancel := context.WithCancel(context.Background())
	var wg sync.WaitGroup
	wg.Go(func() { s.executor.Hold(ctx, s.uuids()) })
	return func() { cancel(); wg.Wait() }
}

// List returns the tests that a request selects.
func List(ctx context.Context, req Request) (*plan.Plan, error) {
	s, err := open(ctx, req)
	if err != nil {
		return nil, err
	}
	defer s.close()
	return s.plan(ctx)
}

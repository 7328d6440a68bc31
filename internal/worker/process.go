package worker

import (
	"cmp"
	"context"
	"errors"
	"io"
	"slices"
	"strconv"
	"time"

	"github.com/cordon-ci/cordon/internal/ranks"
	"github.com/cordon-ci/cordon/internal/result"
	"github.com/cordon-ci/cordon/suites"
)

// starter runs the commands of a job's ranks to their end: in a new process, in a
// forked one, or through a launcher.
type starter interface {
	// run gives each rank its exit. It returns ctx's cause if that ended them.
	run(ctx context.Context, p *process) error
	// processes lists what is running, parents first.
	processes() []int
	// folder returns the scratch folder of the job's process.
	folder() (string, error)
	// watches returns those that a rank of the job is under, given its folder.
	watches(j Job, scratch string) watches
}

// process is how a job's tests ran and ended, on all their ranks.
type process struct {
	progress
	scratch  string
	env      []string        // that the ranks have in common, before any watch changes it
	ranks    []*rank         // by number; none if the job has no command
	launcher *launcherResult // nil unless one was run
	cause    error           // why it did not end by itself
	err      error           // in keeping its logs
}

// execute runs the job's process, and puts in the attempt when it ran and what
// its tools saw. It adds to the job the tests that the process asked for. An error is the machine's, or ctx's cause.
func (s *Slot) execute(ctx context.Context, job *Job, a *result.Attempt) (*process, error) {
	x, j := s.executor, *job
	starter, err := s.starter(ctx, j)
	if err != nil {
		return nil, err
	}
	if _, usedUp := starter.(parentItself); usedUp {
		defer s.dropParent()
	}
	scratch, err := starter.folder()
	if err != nil {
		return nil, err
	}
	p := &process{scratch: scratch}
	p.ranks, err = x.newRanks(j, scratch)
	if errors.Is(err, suites.ErrUnrunnable) {
		a.Start, p.current, p.cause = time.Now(), -1, err
		return p, nil
	}
	if err != nil {
		return nil, err
	}
	var all watches
	for _, r := range p.ranks {
		placed := x.place(j, r.command, s.index, scratch)
		// A build system gives its tests variables and arguments of its own.
		x.Config.Secrets.Add(placed.Env...)
		x.Config.Secrets.Add(placed.Args...)
		p.env, r.watches = placed.Env, starter.watches(j, r.launch.Scratch)
		if j.launcher().Used() {
			placed.Env = append(slices.Clip(placed.Env), ranks.Variable+"="+strconv.Itoa(r.number))
		}
		if r.command, err = r.watches.prepare(placed); err != nil {
			return nil, err
		}
		all = append(all, r.watches...)
	}

	start := time.Now()
	supervisor := x.supervise(ctx, j, starter, scratch)
	s.setSupervisor(supervisor)
	defer s.setSupervisor(nil)
	if j.Changes.Has(result.GuessedOneStream) && j.Purpose != result.Recur {
		go supervisor.endAtSecondStream(all)
	}
	if j.Sanitized() {
		go supervisor.endAtBug(x, all)
	}
	stopFeeding, err := j.feed(scratch, supervisor)
	if err != nil {
		supervisor.stop()
		return nil, err
	}
	heldPort := func() bool { return false }
	if j.hasFolder() {
		heldPort = watchPorts(supervisor.ctx, starter.processes)
	}
	for _, r := range p.ranks {
		r.log = x.newOutputLog(r.logName, x.echo(j, r.number))
		r.output = io.MultiWriter(supervisor.reader(r.number), r.log)
	}
	cause := starter.run(supervisor.ctx, p)
	stopFeeding()
	p.progress, p.cause, job.Tests = supervisor.stop(), cause, supervisor.job.Tests
	for _, t := range job.Tests[len(j.Tests):] {
		p.ranks[0].launch.Cases = append(p.ranks[0].launch.Cases, t.Case)
	}
	if cause == nil && p.timeoutMessage != "" {
		p.cause = errTimeout // it ended while a debugger looked at it, and perhaps because of that
	}
	a.Start, a.Duration = start, result.SecondsOf(time.Since(start))

	for _, r := range p.ranks {
		p.err = cmp.Or(p.err, r.log.close(&r.result))
	}
	if p.readWatches(a); errors.Is(p.cause, errFoundBug) {
		p.keepSighted(a)
	}
	a.Signs.Put(result.HeldPort, heldPort())
	a.Findings = x.Excuse(a.Findings, job.Tests...)
	return p, p.err
}

// starter forks where it can, and otherwise starts afresh.
func (s *Slot) starter(ctx context.Context, j Job) (starter, error) {
	if p := s.readyParent(ctx, j); p != nil && p.cannotFork() {
		return parentItself{p}, nil
	} else if p != nil {
		return p, nil
	}
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	k, err := s.keeper()
	fresh := freshStarter{slot: s, keeper: k}
	if j.launcher().Used() {
		return launcherStarter{fresh, j}, err
	}
	if j.setsUp() {
		return setUpStarter{fresh}, err
	}
	return fresh, err
}

// Package run carries out a run: it lists and selects, then schedules attempts
// until every test has a verdict, writing each event to the journal.
package run

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/cordon-ci/cordon/internal/config"
	"github.com/cordon-ci/cordon/internal/console"
	"github.com/cordon-ci/cordon/internal/history"
	"github.com/cordon-ci/cordon/internal/journal"
	"github.com/cordon-ci/cordon/internal/plan"
	"github.com/cordon-ci/cordon/internal/result"
	"github.com/cordon-ci/cordon/internal/worker"
	"github.com/cordon-ci/cordon/suites"
)

// Request is what the user asked for.
type Request struct {
	Config  *config.Resolved
	Targets []string
	Args    []string // for each test program
	Command []string // cordon's own arguments, for a resume to repeat
	Version string
	Started time.Time
	Console *console.Console
	// Hurry ends when a stop must not wait for tests to clean up.
	Hurry context.Context
}

// Run runs the request. When ctx ends it stops, for ctx's cause, and still
// returns a full report. An error means that no test was run.
func Run(ctx context.Context, req Request) (*result.Run, error) {
	checks, err := loadChecks(req.Config)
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

	// The driver, the canary and pytest's parents all start while suites are listed.
	defer s.holdDriver()()
	canary := s.startCanary(ctx)
	s.warm()
	p, err := s.plan(ctx)
	canaryErr := canary()
	if err != nil {
		return nil, err
	}
	l, err := s.begin(p, checks)
	if err != nil {
		return nil, err
	}
	defer l.journal.Close()
	if canaryErr != nil {
		l.fail(canaryErr)
	}
	l.run(ctx)
	s.end(ctx, l, p)

	report := l.record.Report()
	if err := history.Update(journal.Home, report.Tests, s.selection(report)); err != nil && s.Config.Out == "" {
		report.Warnings = append(report.Warnings, "history was not saved: "+err.Error())
	}
	journal.Prune(max(1, s.Config.KeepRuns))
	return report, nil
}

// holdDriver keeps the driver initialised until the returned function is called.
func (s *session) holdDriver() (release func()) {
	if !s.shop.HasGPUs {
		return func() {}
	}
	ctx, cancel := context.WithCancel(context.Background())
	var wg sync.WaitGroup
	wg.Go(func() { s.shop.Hold(ctx, s.uuids()) })
	return func() { cancel(); wg.Wait() }
}

// warm starts parents for the first suite that forks, on the guess that all of
// it will run.
func (s *session) warm() {
	cfg := s.Config
	i := slices.IndexFunc(s.sources, func(s *plan.Source) bool { _, ok := s.Adapter.(suites.Forker); return ok })
	if i < 0 || len(cfg.Filter) > 0 || cfg.Keyword != "" || cfg.LastFailed || cfg.Resume {
		return
	}
	source := s.sources[i]
	t := &plan.Test{Source: source, GPU: source.Group.GPU, KeepPools: cfg.KeepPools}
	t.Case.Program, _ = source.Adapter.(suites.Program)
	if len(cfg.Tools) > 0 {
		t.Tool = cfg.Tools[0]
	}
	job := worker.Job{Tests: []*plan.Test{t}, Conditions: s.first(), GPUs: s.firstGPUs(1)}
	slots := s.slots
	if cfg.Isolate == "batch" {
		slots = slots[:1]
	}
	for _, slot := range slots {
		slot.Warm(job)
	}
}

// first returns the conditions of a first attempt.
func (s *session) first() result.Conditions {
	_, usersOwn := os.LookupEnv("CUDA_DEVICE_MAX_CONNECTIONS")
	return result.Conditions{Purpose: result.First, FastStart: s.Config.FastStart && !usersOwn}
}

// begin opens the journal, and returns the loop that will fill it.
func (s *session) begin(p *plan.Plan, checks *checks) (*loop, error) {
	h := journal.Header{
		Info: s.info(p), Command: s.Command, Digest: p.Digest(), Repeating: s.Config.Repeating(),
		Gates: p.Gates(s.Config, checks.baseline), Version: journal.Version, Tests: len(p.Tests),
	}
	if len(s.Config.Tools) > 0 {
		h.Rules = checks.rules.List()
	}
	l := newLoop(s)
	var err error
	if s.Config.Resume {
		err = l.reopen(h)
	} else {
		err = l.create(h, p)
	}
	if err != nil {
		return nil, err
	}
	s.shop.Logs, h.Info.Dir = filepath.Join(l.journal.Dir, journal.LogsDir), l.journal.Dir
	s.Console.Header(h.Info, len(p.Tests))
	for _, w := range slices.Concat(s.warnings, p.Warnings) {
		l.emit(journal.Event{Warning: w})
	}
	if err := p.Empty(); err != nil {
		l.emit(journal.Event{Problem: new(result.ProblemOf(err))})
	}
	l.admit(p.Tests)
	return l, nil
}

func (l *loop) create(h journal.Header, p *plan.Plan) (err error) {
	if l.journal, err = journal.Create(l.Config.Out); errors.Is(err, syscall.ENOSPC) {
		return err
	} else if err != nil {
		return result.Usage(err)
	}
	l.record = journal.NewRecord(l.journal.Dir, h)
	var tests []*result.Test
	for _, t := range p.Tests {
		tests = append(tests, &t.Test)
		l.record.Apply(journal.Event{Test: &t.Test})
	}
	if err := l.journal.Begin(h, tests); err != nil {
		return errors.Join(err, l.journal.Close())
	}
	return nil
}

func (l *loop) reopen(h journal.Header) (err error) {
	if l.journal, l.record, err = journal.Reopen(l.Config.Out); err != nil {
		return result.Usage(err)
	}
	if err := l.record.Resumable(h); err != nil {
		l.journal.Close()
		return result.Usage(err)
	}
	l.emit(journal.Event{Resumed: &h.Info})
	return nil
}

// Info returns what is known of a run of p before it is given a machine.
func (r *Request) Info(p *plan.Plan) result.Info {
	info := result.Info{
		Cordon: r.Version, Started: r.Started, Profile: r.Config.Profile, Deselected: p.Deselected,
		Tools: r.Config.Tools, FlakyFails: r.Config.FailFlaky, Shard: p.Shard,
	}
	info.Host, _ = os.Hostname()
	info.Root, _ = os.Getwd()
	if commit, err := exec.Command("git", "rev-parse", "HEAD").Output(); err == nil {
		info.Commit = strings.TrimSpace(string(commit))
	}
	return info
}

func (s *session) info(p *plan.Plan) result.Info {
	info := s.Info(p)
	info.Jobs, info.Driver = s.shop.Jobs, s.machine.Driver
	for _, d := range s.machine.Devices {
		info.GPUs = append(info.GPUs, d.GPU)
	}
	if s.shop.Sanitizer != nil {
		info.Sanitizer = s.shop.Sanitizer.Version
	}
	note := func(text string) {
		if !slices.Contains(info.Notes, text) {
			info.Notes = append(info.Notes, text)
		}
	}
	if !s.shop.HasGPUs {
		note("running without a GPU: " + s.machine.Absent)
	} else if err := s.machine.Listen(); err != nil {
		note(fmt.Sprintf("can't listen for Xid events (%v), so a fault that a test never checks for may go unseen", err))
	}
	if len(s.Config.Tools) > 0 && !s.Config.KeepPools {
		note(worker.PoolsNote)
	}
	for _, source := range s.sources {
		if how := s.shop.Starting(source); how != "" {
			note(source.Name + ": " + how)
		}
	}
	return info
}

// end does what follows the last attempt, and closes the journal's account.
func (s *session) end(ctx context.Context, l *loop, p *plan.Plan) {
	if l.stopped == nil {
		exec := s.execer(ctx, s.shop.ListLimit())
		for _, source := range s.sources {
			l.finishSuite(source, exec(source))
		}
	}
	l.closeSlots()
	if p.Digest() != l.record.Digest {
		l.emit(journal.Event{Warning: "test files changed during the run, so its results may be of two versions"})
	}
	if l.stopped == nil {
		if w := s.history.Collapse(s.selection(nil), history.SizeOf(l.record.Results)); w != "" {
			l.emit(journal.Event{Warning: w})
		}
		l.emit(journal.Event{Hint: l.startupHint()})
	}
	l.emit(journal.Event{Ended: new(result.SecondsOf(time.Since(s.Started)))})
}

func (l *loop) finishSuite(source *plan.Source, exec suites.Exec) {
	finisher, ok := source.Adapter.(suites.Finisher)
	if !ok {
		return
	}
	report, passed, err := finisher.Finish(exec)
	if report != "" {
		fmt.Fprintln(l.Console.Output(), report)
	}
	if err == nil && !passed {
		err = result.Problemf(result.ExitFailed, "suite %s failed as a whole: %s", source.Name, report[strings.LastIndexByte(report, '\n')+1:])
	}
	if err != nil {
		l.emit(journal.Event{Problem: new(result.ProblemOf(err))})
	}
}

// selection names what was asked for, so that runs of the same can be compared.
// It is empty if the report, which may be nil, is no fair measure of that.
func (s *session) selection(report *result.Run) string {
	c := s.Config
	if c.LastFailed || c.Repeating() || report != nil && report.Counts()[result.NotRun] > 0 {
		return ""
	}
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", []any{s.Targets, s.Args, c.Filter, c.Keyword, c.Marker, c.Tools, c.Isolate, c.Path, fmt.Sprint(c.Shard)}))
	return fmt.Sprintf("%x", sum[:8])
}

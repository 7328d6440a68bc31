package run

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/cordon-ci/cordon/internal/journal"
	"github.com/cordon-ci/cordon/internal/plan"
	"github.com/cordon-ci/cordon/internal/result"
	"github.com/cordon-ci/cordon/internal/worker"
)

// begin opens the journal, and returns the loop that will fill it.
func (s *session) begin(p *plan.Plan, checks *Checks) (*loop, error) {
	h := journal.Header{
		Info: s.info(p), Command: s.Command, Digest: p.Digest(), Repeating: s.Config.Repeating(),
		Gates: p.Gates(s.Config, checks.Baseline), Version: journal.Version, Tests: len(p.Tests),
	}
	if len(s.Config.Tools) > 0 {
		h.Rules = checks.Rules.List()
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
	if !s.Task {
		l.journal.MarkLast()
	}
	s.executor.Logs, h.Info.Dir = filepath.Join(l.journal.Dir, journal.LogsDir), l.journal.Dir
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
	tests := p.Entries()
	for _, t := range tests {
		l.record.Apply(journal.Event{Test: t})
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
	info.Jobs, info.Driver = s.executor.Jobs, s.machine.Driver
	for _, d := range s.machine.Devices {
		info.GPUs = append(info.GPUs, d.GPU)
	}
	if s.executor.Sanitizer != nil {
		info.Sanitizer = s.executor.Sanitizer.Version
	}
	note := func(text string) {
		if !slices.Contains(info.Notes, text) {
			info.Notes = append(info.Notes, text)
		}
	}
	if !s.executor.HasGPUs {
		note("running without a GPU: " + s.machine.Absent)
	} else if err := s.machine.Listen(); err != nil {
		note(fmt.Sprintf("can't listen for Xid events (%v), so a fault that a test never checks for may go unseen", err))
	}
	if len(s.Config.Tools) > 0 && !s.Config.KeepPools {
		note(worker.PoolsNote)
	}
	for _, source := range s.sources {
		if how := s.executor.Starting(source); how != "" {
			note(source.Name + ": " + how)
		}
	}
	return info
}

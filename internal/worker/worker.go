// Package worker makes attempts: it runs one process for some tests, under the
// sanitizer if need be, and says what was seen. It decides nothing.
package worker

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"sync"
	"syscall"
	"time"

	"github.com/cordon-ci/cordon/internal/config"
	"github.com/cordon-ci/cordon/internal/gpu"
	"github.com/cordon-ci/cordon/internal/plan"
	"github.com/cordon-ci/cordon/internal/result"
	"github.com/cordon-ci/cordon/internal/verdict"
	"github.com/cordon-ci/cordon/isolate"
	"github.com/cordon-ci/cordon/memcheck"
	"github.com/cordon-ci/cordon/suites"
)

// Shop is what all of a run's slots share. They only read it.
type Shop struct {
	Config    *config.Resolved
	Sanitizer *memcheck.Sanitizer // nil if there is none
	Rules     *memcheck.Rules
	Known     map[string]bool // the baseline's signatures; nil without one
	Scratch   string          // a folder that is deleted after the run
	Logs      string
	Echo      io.Writer // also gets tests' output, unless nil
	Jobs      int
	HasGPUs   bool
	// Hurry ends when processes are to be killed with no time to clean up.
	Hurry context.Context

	unforkable sync.Map // the parentKeys whose parents failed to start
}

// Job is the work of one process. Its tests are alike in all but their cases.
type Job struct {
	Tests []*plan.Test
	result.Conditions
	GPUs []string // UUIDs
	Log  string   // a file name that no other job has
}

// tool returns the sanitizer tool that the job runs under, if any.
func (j Job) tool() string {
	switch {
	case j.Purpose != result.Diagnose:
		return j.Tests[0].Tool
	case j.Blocking:
		return ""
	}
	return "memcheck"
}

// Sanitized reports whether the job runs under the sanitizer.
func (j Job) Sanitized() bool { return j.tool() != "" }

// Report is what came of a job.
type Report struct {
	Attempts []result.Attempt // one for each test; all have the process's findings
	// Suspect is the index of the test that failed first, or that was running
	// when the process ended; -1 if there is none or no telling.
	Suspect int
	Strays  []verdict.Sighting // findings that belong to no attempt
	Warning string             // for the whole run
	Err     error              // the machine failed, and the run can't go on
}

// Slot makes one attempt at a time. Only Owns may be called during Run.
type Slot struct {
	shop    *Shop
	index   int
	scratch string
	warning string
	strays  []verdict.Sighting

	mu     sync.Mutex // guards the writing of these, and Owns' reading
	own    *keeper
	parent *parent
}

// NewSlot returns a slot. It starts no process until it is used.
func (s *Shop) NewSlot(index int) *Slot { return &Slot{shop: s, index: index} }

// Owns reports whether the process belongs to the slot's job.
func (s *Slot) Owns(pid int) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.own != nil && s.own.Owns(pid) || s.parent != nil && s.parent.keeper.Owns(pid)
}

// Close ends the slot's processes, and returns findings that came too late.
func (s *Slot) Close() []verdict.Sighting {
	s.dropParent()
	s.dropKeeper()
	return s.takeStrays()
}

func (s *Slot) takeStrays() (strays []verdict.Sighting) {
	strays, s.strays = s.strays, nil
	return strays
}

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

// Run does the job. If ctx ends first, its tests are not run.
func (s *Slot) Run(ctx context.Context, j Job) Report {
	common := result.Attempt{Conditions: j.Conditions, Slot: s.index, GPUs: j.GPUs, Start: time.Now()}
	r := Report{Suspect: -1}
	outcomes, err := s.attempt(ctx, j, &common, &r.Suspect)
	if err != nil {
		outcomes = everyTest(j, result.NotRun, err.Error())
		if !errors.Is(err, context.Cause(ctx)) {
			r.Err = err
		}
	}
	for _, o := range outcomes {
		a := common
		a.Status, a.Message, a.Findings = o.Status, o.Message, slices.Clone(common.Findings)
		if len(j.Tests) > 1 {
			a.Duration = result.SecondsOf(o.Duration)
		} else if o.Finished {
			a.Startup = max(0, a.Duration-result.SecondsOf(o.Duration))
		}
		if o.Warning != "" {
			a.Warnings = []string{o.Warning}
		}
		if o.Fault != 0 {
			a.Fault = gpu.FaultName(o.Fault)
		}
		r.Attempts = append(r.Attempts, a)
	}
	r.Strays, r.Warning, s.warning = s.takeStrays(), s.warning, ""
	return r
}

func everyTest(j Job, status result.Status, message string) []suites.Outcome {
	return slices.Repeat([]suites.Outcome{{Status: status, Message: message}}, len(j.Tests))
}

// attempt runs the process, and notes in a what holds for all of its tests.
func (s *Slot) attempt(ctx context.Context, j Job, a *result.Attempt, suspect *int) ([]suites.Outcome, error) {
	scratch, err := s.emptyScratch()
	if err != nil {
		return nil, err
	}
	l := s.shop.launch(j, scratch)
	program := j.Tests[0].Case.Program
	command, err := program.Command(l)
	if err != nil {
		return nil, err
	}
	launcher, err := s.launcher(ctx, j, l.Scratch)
	if err != nil {
		return nil, err
	}

	log := newLog(filepath.Join(s.shop.Logs, j.Log), s.shop.Echo)
	a.Start = time.Now()
	w := s.shop.watch(ctx, j, launcher)
	end, cause := launcher.launch(w.ctx, s.shop.place(j, command, l.Scratch), io.MultiWriter(w, log))
	hang := w.stop()
	a.Duration = result.SecondsOf(time.Since(a.Start))
	if cause == nil && toldToStop(end.exit) {
		cause = interruption(ctx)
	}
	remains, err := log.close()
	if err != nil {
		return nil, err
	}
	if remains.Output != "" {
		a.Log = j.Log
	}
	a.Findings, a.Unchecked, a.Overflow = s.shop.excuse(j, end.findings), end.unchecked, end.overflow

	var outcomes []suites.Outcome
	switch remains.Exit = end.exit; {
	case cause == nil:
		outcomes = program.Judge(l, remains)
	case errors.Is(cause, errTimeout):
		outcomes = everyTest(j, result.Timeout, hang)
	case errors.Is(cause, errDropped):
		outcomes = everyTest(j, result.Failed, cause.Error())
		// The framework may have recorded why, before it could print that.
		remains.Exit = isolate.Exit{}
		if o := program.Judge(l, remains)[w.current]; o.Finished && (o.Status.Red() || o.Fault != 0) {
			outcomes[w.current] = o
		}
	case ctx.Err() != nil:
		a.Unchecked = ""
		return nil, context.Cause(ctx)
	case (errors.Is(cause, isolate.ErrLost) || errors.Is(cause, errParentLost)) && len(result.Open(a.Findings)) == 0:
		a.Void = cause.Error()
		return everyTest(j, result.NotRun, a.Void), nil
	default:
		outcomes = everyTest(j, result.Error, cause.Error())
	}
	red := slices.ContainsFunc(outcomes, func(o suites.Outcome) bool { return o.Status.Red() })
	if (red || a.Unchecked != "") && len(result.Open(a.Findings)) == 0 {
		if err := checkRoom(scratch); err != nil {
			a.Unchecked = ""
			return nil, err
		}
	}
	if *suspect = w.current; !w.failed && *suspect >= 0 && outcomes[*suspect].Finished {
		*suspect = -1 // whatever went wrong came after the last test
	}
	if o := outcomes[max(*suspect, 0)]; o.Status.Red() {
		text := o.Message + "\n" + remains.Output
		a.Fault, a.OutOfMemory = gpu.FaultIn(text), len(j.GPUs) > 0 && gpu.OutOfMemoryIn(text)
	}
	return outcomes, nil
}

// toldToStop reports whether a process ended as it would if the whole job, and
// cordon with it, were being cancelled.
func toldToStop(exit isolate.Exit) bool {
	return slices.ContainsFunc([]syscall.Signal{syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP}, func(s syscall.Signal) bool {
		return exit.Signal == s || exit.Code == signalBase+int(s)
	})
}

// interruption waits for cordon's own signal, which may come after its tests'.
func interruption(ctx context.Context) error {
	select {
	case <-ctx.Done():
	case <-time.After(time.Second):
	}
	return context.Cause(ctx)
}

// launcher forks where it can, and otherwise starts afresh.
func (s *Slot) launcher(ctx context.Context, j Job, scratch string) (launcher, error) {
	if p := s.parentFor(j); p != nil {
		err := p.await(ctx)
		if err == nil {
			p.noteStrays(false)
			p.lastJob = j
			return p, nil
		}
		s.dropParent()
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		if _, known := s.shop.unforkable.LoadOrStore(p.key, true); !known {
			s.warning = fmt.Sprintf("%s: tests started afresh after all, since %v", j.Tests[0].Suite, err)
		}
	}
	k, err := s.keeper()
	return &starter{slot: s, keeper: k, job: j, scratch: scratch}, err
}

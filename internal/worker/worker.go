// Package worker makes attempts: it runs one process for some tests, under the
// sanitizer if need be, and says what was seen. It decides nothing.
package worker

import (
	"context"
	"errors"
	"io"
	"sync"
	"time"

	"github.com/cordon-ci/cordon/internal/config"
	"github.com/cordon-ci/cordon/internal/plan"
	"github.com/cordon-ci/cordon/internal/result"
	"github.com/cordon-ci/cordon/internal/verdict"
	"github.com/cordon-ci/cordon/memcheck"
)

// Executor is what all of a run's slots share. They only read its exported fields.
type Executor struct {
	Config    *config.Resolved
	Sanitizer *memcheck.Sanitizer // nil if there is none
	Rules     *memcheck.Rules
	Known     map[string]bool // the baseline's signatures; nil without one
	Scratch   string          // a folder that is deleted after the run
	Logs      string
	Echo      io.Writer // also gets tests' output, unless nil
	Jobs      int
	HasGPUs   bool
	// Preemptible is set where the signal that ends the run goes to every process
	// of it, in any order, as Slurm's does.
	Preemptible bool
	// Hurry ends when processes are to be killed with no time to clean up.
	Hurry context.Context

	stagger    stagger
	unforkable sync.Map // the parentKeys whose parents failed to start
}

// ListLimit is how long listing or collecting a suite may take.
func (x *Executor) ListLimit() time.Duration {
	// A short timeout is meant for tests, not for importing PyTorch.
	const least = time.Minute
	if limit := x.Config.Timeout.Duration; limit > 0 {
		return max(limit, least)
	}
	return time.Hour
}

// Job is the work of one process. Its tests are alike in all but their cases.
type Job struct {
	Tests []*plan.Test
	result.Conditions
	GPUs []string // UUIDs
	Log  string   // a file name that no other job has
}

// tool returns the sanitizer tool that the job runs under, if any.
func (j Job) tool() string { return j.ToolFor(j.Tests[0].Test) }

// Sanitized reports whether the job runs under the sanitizer.
func (j Job) Sanitized() bool { return j.tool() != "" }

// Report is what came of a job.
type Report struct {
	Attempts []result.Attempt // one for each test; all have the process's findings
	// Suspect is the index of the test that failed first, or that was running
	// when the process ended; -1 if there is none or no telling.
	Suspect int
	Strays  []verdict.PossibleIncident // findings that belong to no attempt
	Warning string                     // for the whole run
	Err     error                      // the machine failed, and the run can't go on
}

// Slot makes one attempt at a time. Only Owns may be called during Run.
type Slot struct {
	executor *Executor
	index    int
	scratch  string
	warning  string
	strays   []verdict.PossibleIncident

	mu     sync.Mutex // guards the writing of these, and Owns' reading
	own    *keeper
	parent *parent
}

// NewSlot returns a slot. It starts no process until it is used.
func (x *Executor) NewSlot(index int) *Slot { return &Slot{executor: x, index: index} }

// Owns reports whether the process belongs to the slot's job.
func (s *Slot) Owns(pid int) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.own != nil && s.own.Owns(pid) || s.parent != nil && s.parent.keeper.Owns(pid)
}

// Close ends the slot's processes, and returns findings that came too late.
func (s *Slot) Close() []verdict.PossibleIncident {
	s.dropParent()
	s.dropKeeper()
	return s.takeStrays()
}

func (s *Slot) takeStrays() (strays []verdict.PossibleIncident) {
	strays, s.strays = s.strays, nil
	return strays
}

// Run does the job. If ctx ends first, its tests are not run.
func (s *Slot) Run(ctx context.Context, j Job) Report {
	acc := account{Attempt: result.Attempt{Conditions: j.Conditions, Slot: s.index, GPUs: j.GPUs, Start: time.Now()}, suspect: -1}
	p, err := s.execute(ctx, j)
	if err == nil {
		acc.Findings = s.executor.excuse(j, p.findings)
		acc.judge(j, p)
		err = s.executor.otherCause(ctx, p, &acc)
	}
	r := Report{Strays: s.takeStrays(), Warning: s.warning}
	if s.warning = ""; err != nil {
		acc.withdraw(j, err)
		if !errors.Is(err, context.Cause(ctx)) {
			r.Err = err
		}
	}
	r.Attempts, r.Suspect = acc.attempts(), acc.suspect
	return r
}

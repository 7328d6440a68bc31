// Package worker makes attempts at tests, and says what was seen. It decides
// nothing: verdicts and reruns are for its caller.
//
// A job is the work of one process: one test, or a batch of them. A slot does
// one job at a time, and returns a report with an attempt for each test. The
// executor holds what all slots share.
//
// A starter gets the process going. It either starts it afresh, or has it forked
// by a parent: a long-lived process that has already imported or collected the
// suite. A parent that can't fork, since collecting started CUDA or a thread, does one
// job itself. In each case the process is under a keeper, from package isolate, which
// ends whatever it leaves behind. It has a scratch folder of its own, for the
// framework's record, the tools' files and its TMPDIR.
//
// A third starter has a launcher, such as mpirun, start the process several times
// over. Each copy is a rank, with its own record, log and watches, and what they
// did is combined into one attempt. A job with no launcher has one rank.
//
// While the process runs, a supervisor ends it if a test's time is up, and the
// watches of package check look for bugs. A stray is something that a parent's
// watch saw while no child was running, and so belongs to no attempt.
package worker

import (
	"context"
	"errors"
	"io"
	"sync"
	"time"

	"github.com/cordon-ci/cordon/internal/check"
	"github.com/cordon-ci/cordon/internal/check/baseline"
	"github.com/cordon-ci/cordon/internal/check/rules"
	"github.com/cordon-ci/cordon/internal/config"
	"github.com/cordon-ci/cordon/internal/gpu"
	"github.com/cordon-ci/cordon/internal/plan"
	"github.com/cordon-ci/cordon/internal/ranks"
	"github.com/cordon-ci/cordon/internal/result"
	"github.com/cordon-ci/cordon/internal/verdict"
)

// Executor is what all of a run's slots share. They only read its exported fields.
type Executor struct {
	Config   *config.Resolved
	Checkers check.Set
	Rules    *rules.Set
	Baseline *baseline.Baseline // or nil
	Scratch  string             // a folder that is deleted after the run
	Logs     string
	KeepTmp  bool      // failed tests' temporary files are copied to Logs
	Echo     io.Writer // also gets tests' output, unless nil
	Jobs     int
	Machine  *gpu.Machine
	HasGPUs  bool
	// Preemptible is set where the signal that ends the run goes to every process
	// of it, in any order, as Slurm's does.
	Preemptible bool
	// Hurry ends when processes are to be killed with no time to clean up.
	Hurry context.Context

	stagger    stagger
	spares     spares
	inFolders  folderUsers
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
	More    More          // gives the process more tests as it asks, unless nil
	Enough  time.Duration // as in [suites.Launch]
	MaxFail int           // likewise
	Units   [][]int       // likewise
	GPUs    []string      // UUIDs
	Alone   bool          // no other job is running, so what changes in its folder is its own doing
	Log     string        // a file name that no other job has
}

// tool returns the sanitizer tool that the job runs under, if any.
func (j Job) tool() string { return j.ToolFor(j.Tests[0].Test) }

// shared reports whether the job's process is one that tests share, even if it comes to run just one.
func (j Job) shared() bool { return j.More != nil || len(j.Tests) > 1 }

// launcher returns what starts the job's ranks.
func (j Job) launcher() ranks.Launcher { return j.Tests[0].Launcher }

// numbered reports whether the job's GPUs are named to it by their numbers.
func (j Job) numbered() bool { return !j.Changes.Has(result.GPUsByUUID) }

// hasFolder reports whether the job is known to have its working folder to itself.
func (j Job) hasFolder() bool {
	return j.Alone || j.Tests[0].Entry() != "" && !j.Changes.Has(result.SharedFolder)
}

// Sanitized reports whether the job runs under a tool that was chosen by name.
func (j Job) Sanitized() bool { return j.tool() != "" }

// Report is what came of a job.
type Report struct {
	Attempts []result.Attempt // one for each test, also those from More; all have the process's findings
	// Suspect is the index of the test that a shared process went wrong at; -1 if
	// there is none or no telling. A test before it is red only by its own failure.
	Suspect int
	// Orderly is set if a shared process got through its tests with nothing worse
	// than ordinary failures. Each status is then its test's own, and is NotRun for
	// those that were left for another process.
	Orderly bool
	// EndFailure is what failed in a process of several tests, but in none of them: a
	// shared teardown, say, or its exit. Any of them may have caused it. It is in no
	// attempt's status, so their passes prove nothing even if the process was Orderly.
	EndFailure string

	Strays  []verdict.PossibleIncident // findings that belong to no attempt
	Server  *Server                    // for the caller to end, if the job left one
	Warning string                     // for the whole run
	Err     error                      // the machine failed, and the run can't go on
}

// Slot makes one attempt at a time. Only Owns and Progress may be called during Run.
type Slot struct {
	executor *Executor
	index    int
	scratch  string
	warning  string
	server   *Server
	strays   []verdict.PossibleIncident
	missed   parentKey // of the last rerun that had no parent

	mu         sync.Mutex // guards the writing of these, and their reading during Run
	own        *keeper
	parent     *parent
	supervisor *supervisor
}

// NewSlot returns a slot. It starts no process until it is used.
func (x *Executor) NewSlot(index int) *Slot { return &Slot{executor: x, index: index} }

// Owns reports whether the process belongs to the slot's job.
func (s *Slot) Owns(pid int) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.own != nil && s.own.Owns(pid) || s.parent != nil && s.parent.keeper.Owns(pid)
}

// Progress returns the index of the test that the slot's shared process has come
// to, and when that began. The index is -1 if there is no telling.
func (s *Slot) Progress() (current int, since time.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.supervisor == nil {
		return -1, since
	}
	return s.supervisor.position()
}

func (s *Slot) setSupervisor(supervisor *supervisor) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.supervisor = supervisor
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
	seen := observation{Attempt: result.Attempt{Conditions: j.Conditions, Slot: s.index, GPUs: j.GPUs, Start: time.Now()}, suspect: -1}
	sharedSince, leave := s.executor.inFolders.enter(s.index, j)
	defer leave()
	p, err := s.execute(ctx, &j, &seen.Attempt)
	if err == nil {
		seen.judge(j, p)
		seen.noteCollisions(s.executor, j, p, sharedSince)
		err = s.executor.outsideCause(ctx, p, &seen)
	}
	if err == nil {
		s.executor.keepTempFiles(j, p.scratch, &seen)
	}
	r := Report{Strays: s.takeStrays(), Warning: s.warning, Server: s.server}
	if s.warning, s.server = "", nil; err != nil {
		stopped := errors.Is(err, context.Cause(ctx))
		seen.markNotRun(j, err, stopped)
		if !stopped {
			r.Err = err
		}
	}
	r.Attempts, r.Suspect, r.Orderly, r.EndFailure = seen.attempts(j), seen.suspect, seen.orderly, seen.endFailure
	shareLaunches(j, r.Attempts)
	return r
}

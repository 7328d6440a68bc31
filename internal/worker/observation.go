package worker

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/cordon-ci/cordon/internal/gpu"
	"github.com/cordon-ci/cordon/internal/result"
	"github.com/cordon-ci/cordon/isolate"
	"github.com/cordon-ci/cordon/suites"
)

// observation is what was seen of the tests in one process.
type observation struct {
	result.Attempt // what holds for all of them
	outcomes       []suites.Outcome
	suspect        int  // as in Report
	orderly        bool // as in Report
}

func everyTest(j Job, status result.Status, message string) []suites.Outcome {
	return slices.Repeat([]suites.Outcome{{Status: status, Message: message}}, len(j.Tests))
}

// judge asks the framework how the tests went. What the tools saw is there already.
func (seen *observation) judge(j Job, p *process) {
	seen.Signal = int(p.result.Exit.Signal)
	if p.result.Output != "" {
		seen.Log = j.Log
	}
	lost := errors.Is(p.cause, isolate.ErrLost) || errors.Is(p.cause, errParentLost)
	lost = lost && !errors.Is(p.cause, errTimeout) && !errors.Is(p.cause, errBatchFailed)
	if (lost || errors.Is(p.cause, errSeveralStreams)) && len(result.Open(seen.Findings)) == 0 {
		seen.Void = p.cause.Error()
		seen.outcomes = everyTest(j, result.NotRun, seen.Void)
		return
	}
	seen.outcomes = p.outcomes(j)
	if len(j.Tests) > 1 {
		seen.separate(j, p)
	}
	seen.OwnFailure = len(seen.Findings) > 0 && slices.ContainsFunc(p.recorded(j), isFailure)
	telling := seen.suspect
	if seen.orderly {
		telling = slices.IndexFunc(seen.outcomes, isRed)
	}
	if o := seen.outcomes[max(telling, 0)]; isRed(o) {
		text := o.Message + "\n" + p.result.Output
		seen.Fault, seen.OutOfMemory = cmp.Or(gpu.FaultIn(text), seen.Fault), len(j.GPUs) > 0 && gpu.OutOfMemoryIn(text)
		seen.WantsGPUNumber = !j.GPUNumbers && gpu.WantsNumberIn(text, j.GPUs)
	}
}

// outcomes returns the framework's word on each test, if the process got to give it.
func (p *process) outcomes(j Job) []suites.Outcome {
	switch {
	case p.cause == nil:
		return j.Tests[0].Case.Program.Judge(p.launch, p.result)
	case errors.Is(p.cause, errTimeout):
		return everyTest(j, result.Timeout, p.timeoutMessage)
	case errors.Is(p.cause, errBatchFailed):
		return everyTest(j, result.Failed, p.cause.Error())
	}
	return everyTest(j, result.Error, p.cause.Error())
}

// recorded returns the framework's word on each test, whatever became of the process.
func (p *process) recorded(j Job) []suites.Outcome {
	return j.Tests[0].Case.Program.Judge(p.launch, suites.ProcessResult{Output: p.result.Output, Cut: p.result.Cut})
}

// signalSpread is ample for a scheduler to signal each process of a job, on a
// busy machine. It may reach a test before it reaches cordon.
const signalSpread = time.Second

// outsideCause returns what explains the process's end better than its tests
// do: the end of the run, or a full disk.
func (x *Executor) outsideCause(ctx context.Context, p *process, seen *observation) error {
	red := slices.ContainsFunc(seen.outcomes, isRed)
	faulted := seen.Fault != "" || len(result.Open(seen.Findings)) > 0 ||
		slices.ContainsFunc(seen.outcomes, func(o suites.Outcome) bool { return o.Fault != 0 })
	unexplained := (red || seen.Unchecked != "") && !faulted
	switch {
	case errors.Is(p.cause, errTimeout):
	case !faulted && p.cause == nil && toldToStop(p.result.Exit), unexplained && x.Preemptible:
		if err := pause(ctx, signalSpread); err != nil {
			return err
		}
	case p.cause != nil && !errors.Is(p.cause, errBatchFailed) && ctx.Err() != nil:
		return context.Cause(ctx)
	}
	if unexplained && seen.Void == "" {
		return checkRoom(p.launch.Scratch)
	}
	return nil
}

// A shell tells of a signal by an exit code of signalBase plus its number.
const signalBase = 128

// toldToStop reports whether a process ended as it would if the whole job, and
// cordon with it, were being cancelled.
func toldToStop(exit isolate.Exit) bool {
	return slices.ContainsFunc([]syscall.Signal{syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP}, func(s syscall.Signal) bool {
		return exit.Signal == s || exit.Code == signalBase+int(s)
	})
}

// markNotRun leaves the tests not run, and of the evidence only the findings.
func (seen *observation) markNotRun(j Job, why error) {
	seen.outcomes, seen.suspect, seen.orderly = everyTest(j, result.NotRun, why.Error()), -1, false
	seen.Unchecked, seen.Void, seen.Fault, seen.OutOfMemory = "", "", "", false
}

// attempts returns an attempt for each test.
func (seen *observation) attempts() (attempts []result.Attempt) {
	for _, o := range seen.outcomes {
		a := seen.Attempt
		a.Status, a.Message, a.Findings = o.Status, o.Message, slices.Clone(seen.Findings)
		if len(seen.outcomes) > 1 {
			a.Duration = result.SecondsOf(o.Duration)
		} else if o.Finished {
			a.Startup = max(0, a.Duration-result.SecondsOf(o.Duration))
		}
		a.UnstableID, a.Risk = o.UnstableID, o.Risk
		if o.Warning != "" {
			a.Warnings = strings.Split(o.Warning, "\n")
		}
		if o.Details != nil {
			a.Details = *o.Details
		}
		if o.Fault != 0 {
			a.Fault = gpu.FaultName(o.Fault)
		}
		attempts = append(attempts, a)
	}
	return attempts
}

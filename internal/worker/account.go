package worker

import (
	"context"
	"errors"
	"slices"
	"syscall"
	"time"

	"github.com/cordon-ci/cordon/internal/gpu"
	"github.com/cordon-ci/cordon/internal/result"
	"github.com/cordon-ci/cordon/isolate"
	"github.com/cordon-ci/cordon/suites"
)

// account is what a process shows of its tests.
type account struct {
	result.Attempt // what holds for all of them
	outcomes       []suites.Outcome
	suspect        int // as in Report
}

func everyTest(j Job, status result.Status, message string) []suites.Outcome {
	return slices.Repeat([]suites.Outcome{{Status: status, Message: message}}, len(j.Tests))
}

// judge fills in the account, which has its findings already.
func (acc *account) judge(j Job, p *process) {
	acc.Start, acc.Duration = p.start, result.SecondsOf(p.duration)
	acc.Signal, acc.Unchecked, acc.Overflow = int(p.exit.Signal), p.unchecked, p.overflow
	if p.remains.Output != "" {
		acc.Log = j.Log
	}
	lost := errors.Is(p.cause, isolate.ErrLost) || errors.Is(p.cause, errParentLost)
	if lost && !errors.Is(p.cause, errTimeout) && !errors.Is(p.cause, errDropped) && len(result.Open(acc.Findings)) == 0 {
		acc.Void = p.cause.Error()
		acc.outcomes = everyTest(j, result.NotRun, acc.Void)
		return
	}
	acc.outcomes = p.outcomes(j)
	// Unless it failed, a test that finished is not why the process went wrong.
	if p.current >= 0 && (p.failed || !acc.outcomes[p.current].Finished) {
		acc.suspect = p.current
	}
	if o := acc.outcomes[max(acc.suspect, 0)]; o.Status.Red() {
		text := o.Message + "\n" + p.remains.Output
		acc.Fault, acc.OutOfMemory = gpu.FaultIn(text), len(j.GPUs) > 0 && gpu.OutOfMemoryIn(text)
	}
}

// outcomes returns the framework's word on each test, if the process got to give it.
func (p *process) outcomes(j Job) []suites.Outcome {
	program := j.Tests[0].Case.Program
	switch {
	case p.cause == nil:
		return program.Judge(p.launch, p.remains)
	case errors.Is(p.cause, errTimeout):
		return everyTest(j, result.Timeout, p.hang)
	case errors.Is(p.cause, errDropped):
		outcomes := everyTest(j, result.Failed, p.cause.Error())
		// The framework may have recorded why, before it could print that.
		remains := suites.ProcessResult{Output: p.remains.Output, Cut: p.remains.Cut}
		if o := program.Judge(p.launch, remains)[p.current]; o.Finished && (o.Status.Red() || o.Fault != 0) {
			outcomes[p.current] = o
		}
		return outcomes
	}
	return everyTest(j, result.Error, p.cause.Error())
}

// signalSpread is ample for a scheduler to signal each process of a job, on a
// busy machine. It may reach a test before it reaches cordon.
const signalSpread = time.Second

// otherCause returns what accounts for the process's end better than its tests
// do: the end of the run, or a full disk.
func (x *Executor) otherCause(ctx context.Context, p *process, acc *account) error {
	red := slices.ContainsFunc(acc.outcomes, func(o suites.Outcome) bool { return o.Status.Red() })
	faulted := acc.Fault != "" || len(result.Open(acc.Findings)) > 0 ||
		slices.ContainsFunc(acc.outcomes, func(o suites.Outcome) bool { return o.Fault != 0 })
	unexplained := (red || acc.Unchecked != "") && !faulted
	switch {
	case errors.Is(p.cause, errTimeout):
	case !faulted && p.cause == nil && toldToStop(p.exit), unexplained && x.Preemptible:
		if err := pause(ctx, signalSpread); err != nil {
			return err
		}
	case p.cause != nil && !errors.Is(p.cause, errDropped) && ctx.Err() != nil:
		return context.Cause(ctx)
	}
	if unexplained && acc.Void == "" {
		return checkRoom(p.launch.Scratch)
	}
	return nil
}

// toldToStop reports whether a process ended as it would if the whole job, and
// cordon with it, were being cancelled.
func toldToStop(exit isolate.Exit) bool {
	return slices.ContainsFunc([]syscall.Signal{syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP}, func(s syscall.Signal) bool {
		return exit.Signal == s || exit.Code == signalBase+int(s)
	})
}

// withdraw leaves the tests not run, and of the evidence only the findings.
func (acc *account) withdraw(j Job, why error) {
	acc.outcomes, acc.suspect = everyTest(j, result.NotRun, why.Error()), -1
	acc.Unchecked, acc.Void, acc.Fault, acc.OutOfMemory = "", "", "", false
}

// attempts returns an attempt for each test.
func (acc *account) attempts() (attempts []result.Attempt) {
	for _, o := range acc.outcomes {
		a := acc.Attempt
		a.Status, a.Message, a.Findings = o.Status, o.Message, slices.Clone(acc.Findings)
		if len(acc.outcomes) > 1 {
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
		attempts = append(attempts, a)
	}
	return attempts
}

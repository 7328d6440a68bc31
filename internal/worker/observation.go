package worker

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/cordon-ci/cordon/internal/fault"
	"github.com/cordon-ci/cordon/internal/gpu"
	"github.com/cordon-ci/cordon/internal/result"
	"github.com/cordon-ci/cordon/isolate"
	"github.com/cordon-ci/cordon/suites"
)

// observation is what was seen of the tests in one process.
type observation struct {
	result.Attempt // what holds for all of them
	outcomes       []suites.Outcome
	ranks          [][]result.Rank // for each test, if they had a launcher
	suspect        int             // as in Report
	orderly        bool            // as in Report
	endFailure     string          // as in Report
}

func everyTest(tests int, status result.Status, message string) []suites.Outcome {
	return slices.Repeat([]suites.Outcome{{Status: status, Message: message}}, tests)
}

// judge asks the framework how the tests went. What the tools saw is there already.
func (seen *observation) judge(j Job, p *process) {
	lead, log := p.lead(j)
	seen.Signal, seen.Log = int(lead.Exit.Signal), keptLog(log, lead)
	if p.launcher != nil {
		seen.LauncherLog = keptLog(j.Log, p.launcher.ProcessResult)
		for _, outcomes := range p.outcomesByTest((*rank).outcomes) {
			seen.ranks = append(seen.ranks, describeRanks(outcomes, errors.Is(p.cause, errTimeout)))
		}
	}
	lost := errors.Is(p.cause, isolate.ErrLost) || errors.Is(p.cause, errParentLost)
	lost = lost && !errors.Is(p.cause, errTimeout) && !p.endedByUs()
	if (lost || errors.Is(p.cause, errSeveralStreams)) && len(result.Open(seen.Findings)) == 0 {
		seen.Void = p.cause.Error()
		seen.outcomes = everyTest(len(j.Tests), result.NotRun, seen.Void)
		return
	}
	seen.outcomes = p.outcomes(j)
	if j.shared() {
		seen.separate(j, p)
	} else if isRed(seen.outcomes[0]) && len(p.ranks) > 0 {
		recorded := p.recorded()
		seen.EndFailure, _, _ = strings.Cut(cmp.Or(recordedEndFailure(recorded), p.badEnd(lead, recorded)), "\n")
	}
	seen.Signs.Put(result.OwnFailure, len(seen.Findings) > 0 && slices.ContainsFunc(p.recorded(), isFailure))
	telling := seen.suspect
	if seen.orderly {
		telling = slices.IndexFunc(seen.outcomes, isRed)
	}
	if o := seen.outcomes[max(telling, 0)]; isRed(o) {
		text := o.Message + "\n" + p.output()
		seen.PrintedFault = fault.PrintedIn(text)
		seen.Complaints.Put(result.OutOfMemory, len(j.GPUs) > 0 && gpu.OutOfMemoryIn(text))
		seen.Complaints.Put(result.WantsGPUNumber, !j.numbered() && gpu.WantsNumberIn(text, j.GPUs))
	}
}

// lead returns what was left by the process that best tells how the job went,
// and the name of its log.
func (p *process) lead(j Job) (_ suites.ProcessResult, log string) {
	if _, found := p.launcherFailure(); found && p.cause == nil {
		return p.launcher.ProcessResult, j.Log
	}
	if len(p.ranks) == 0 {
		return suites.ProcessResult{}, ""
	}
	r := p.byBlame()[0]
	return r.result, r.logName
}

// output returns what all the ranks printed.
func (p *process) output() string {
	var outputs []string
	for _, r := range p.byBlame() {
		outputs = append(outputs, r.result.Output)
	}
	return strings.Join(outputs, "\n")
}

// outcomes returns the framework's word on each test, if the process got to give it.
func (p *process) outcomes(j Job) []suites.Outcome {
	switch {
	case p.cause == nil:
		if o, found := p.launcherFailure(); found {
			return everyTest(len(j.Tests), o.Status, o.Message)
		}
		return p.combine(p.outcomesByTest((*rank).outcomes))
	case errors.Is(p.cause, errTimeout):
		return everyTest(len(j.Tests), result.Timeout, p.onRanks(p.unfinished(), p.timeoutMessage))
	case p.endedByUs():
		return everyTest(len(j.Tests), result.Failed, p.cause.Error())
	}
	return everyTest(len(j.Tests), result.Error, p.cause.Error())
}

// endedByUs reports whether the process was ended for a failure that had been seen in it.
func (p *process) endedByUs() bool {
	return errors.Is(p.cause, errBatchFailed) || errors.Is(p.cause, errFoundBug)
}

// recorded returns the framework's word on each test, whatever became of the process.
func (p *process) recorded() []suites.Outcome {
	if p.launcher == nil {
		return p.combine(p.outcomesByTest((*rank).recorded))
	}
	return p.combine(p.outcomesByTest((*rank).soFar))
}

// signalSpread is ample for a scheduler to signal each process of a job, on a
// busy machine. It may reach a test before it reaches cordon.
const signalSpread = time.Second

// outsideCause returns what explains the process's end better than its tests
// do: the end of the run, or a full disk.
func (x *Executor) outsideCause(ctx context.Context, p *process, seen *observation) error {
	red := slices.ContainsFunc(seen.outcomes, isRed) || seen.endFailure != ""
	faulted := seen.Fault != "" || len(result.Open(seen.Findings)) > 0 ||
		slices.ContainsFunc(seen.outcomes, func(o suites.Outcome) bool { return o.Fault != 0 })
	unexplained := (red || seen.Unchecked != "") && !faulted
	switch {
	case errors.Is(p.cause, errTimeout):
	case !faulted && p.cause == nil && p.toldToStop(), unexplained && x.Preemptible:
		if err := pause(ctx, signalSpread); err != nil {
			return err
		}
	case p.cause != nil && !p.endedByUs() && ctx.Err() != nil:
		return context.Cause(ctx)
	}
	if unexplained && seen.Void == "" {
		return checkRoom(p.scratch)
	}
	return nil
}

// A shell tells of a signal by an exit code of signalBase plus its number.
const signalBase = 128

// toldToStop reports whether a rank or the launcher ended as it would if the whole
// job, and cordon with it, were being cancelled.
func (p *process) toldToStop() bool {
	_, unexplained := p.launcherFailure()
	return unexplained || slices.ContainsFunc(p.ranks, func(r *rank) bool { return isStop(r.result.Exit) })
}

func isStop(exit isolate.Exit) bool {
	return slices.ContainsFunc([]syscall.Signal{syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP}, func(s syscall.Signal) bool {
		return exit.Signal == s || exit.Code == signalBase+int(s)
	})
}

// markNotRun leaves the tests not run, and of the evidence only the findings. If it is the run
// that has stopped, the failures before the process's last test can't be its doing, and stay.
func (seen *observation) markNotRun(j Job, why error, stopped bool) {
	switch {
	case !stopped || seen.Void != "":
		seen.suspect = -1
	case seen.orderly:
		seen.suspect = len(j.Tests) - 1
	}
	outcomes := everyTest(len(j.Tests), result.NotRun, why.Error())
	for i := range max(seen.suspect, 0) {
		if isRed(seen.outcomes[i]) {
			outcomes[i] = seen.outcomes[i]
		}
	}
	seen.outcomes, seen.orderly, seen.endFailure = outcomes, false, ""
	seen.Unchecked, seen.Void, seen.Fault, seen.PrintedFault, seen.Complaints = "", "", "", "", nil
}

// attempts returns an attempt for each test.
func (seen *observation) attempts(j Job) (attempts []result.Attempt) {
	for i, o := range seen.outcomes {
		a := seen.Attempt
		if seen.ranks != nil {
			a.Ranks = seen.ranks[i]
		}
		a.Status, a.Message, a.Findings = o.Status, o.Message, slices.Clone(seen.Findings)
		if j.shared() {
			a.Duration = result.SecondsOf(o.Duration)
		} else if o.Finished {
			a.Startup = max(0, a.Duration-result.SecondsOf(o.Duration))
		}
		a.Risk = o.Risk
		a.Signs.Put(result.ChangingID, o.UnstableID)
		if o.Warning != "" {
			a.Warnings = strings.Split(o.Warning, "\n")
		}
		if o.Details != nil {
			a.Details = *o.Details
		}
		if o.Fault != 0 {
			a.Fault = fault.Name(o.Fault)
		}
		attempts = append(attempts, a)
	}
	return attempts
}

package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/cordon-ci/cordon/internal/check"
	"github.com/cordon-ci/cordon/internal/check/checkers"
	"github.com/cordon-ci/cordon/internal/config"
	"github.com/cordon-ci/cordon/internal/dispatch"
	"github.com/cordon-ci/cordon/internal/history"
	"github.com/cordon-ci/cordon/internal/journal"
	"github.com/cordon-ci/cordon/internal/kernel"
	"github.com/cordon-ci/cordon/internal/plan"
	"github.com/cordon-ci/cordon/internal/report/explain"
	"github.com/cordon-ci/cordon/internal/result"
	"github.com/cordon-ci/cordon/internal/secret"
	"github.com/cordon-ci/cordon/internal/verdict"
	"github.com/cordon-ci/cordon/internal/worker"
)

// leastBudget lets the tools start, and check a few tests, after a quick first pass.
const leastBudget = time.Minute

var errBudget = errors.New("--sanitize-budget was used up")

// sanitizes reports whether the run has a second plan. Without a GPU no kernel is launched.
func (s *session) sanitizes() bool { return s.Config.Sanitize != "" && s.executor.HasGPUs }

// sanitizeTools returns the tools of the second plan.
func (s *session) sanitizeTools() check.Tools {
	names := s.Config.SanitizeTools
	if len(names) == 0 {
		names = checkers.All.Choices()
	}
	return slices.DeleteFunc(checkers.All.Tools(), func(t check.Tool) bool { return !slices.Contains(names, t.Name) })
}

// findSanitizers readies the checkers of the second plan, so that a missing one is
// known before any test runs.
func (s *session) findSanitizers(ctx context.Context) (err error) {
	if !s.sanitizes() {
		return nil
	}
	settings := s.Config.CheckSettings()
	settings.First.Changes, settings.Tools = result.SetOf(result.Recorded), s.sanitizeTools().Names()
	settings.Jobs, settings.Scratch = s.sanitizeJobs(), s.executor.Scratch
	s.sanitizers, err = checkers.All.Find(ctx, settings)
	return err
}

// sanitizeJobs is more than the first pass's, since a checked process spends most of its time on the host.
func (s *session) sanitizeJobs() int {
	if s.Config.Jobs > 0 || s.Config.ShowOutput {
		return s.executor.Jobs
	}
	jobs, _, _ := worker.Fit(min(runtime.GOMAXPROCS(0), s.sanitizeTools().JobsPerGPU()*len(s.machine.Devices)))
	return max(jobs, s.executor.Jobs)
}

// sanitize makes the second plan from the journal, and carries it out.
func (d *driver) sanitize(ctx context.Context, p *plan.Plan) {
	if !d.sanitizes() {
		return
	}
	budget := d.Config.SanitizeBudget.Duration
	if budget == 0 {
		budget = max(leastBudget, d.journal.record.Duration()+time.Since(d.Started)).Round(time.Second)
	}
	tools := d.sanitizeTools()
	request := kernel.Request{OnlyChanged: d.Config.Sanitize == config.SanitizeChanged, Tools: tools, Spared: p.Spared(tools.Names())}
	runs, wanted := kernel.Plan(request, d.journal.record.Results, d.journal.record.Kernels())
	var due []result.Kernel
	for id, tools := range wanted {
		due = append(due, result.Kernel{ID: id, Wanted: tools})
	}
	d.addKernels(due)
	if len(runs) == 0 {
		return
	}
	tests := p.Second(runs)
	d.Console.Stage(fmt.Sprintf("sanitizing %s: %s, within %s", explain.Count(len(wanted), "kernel"), explain.Count(len(tests), "run"), budget), len(tests))
	ctx, cancel := context.WithTimeoutCause(ctx, budget, errBudget)
	defer cancel()
	second := d.secondDriver(p, tests)
	if err := d.startSelfTest(ctx)(); err != nil {
		second.drive(ctx, dispatch.Stop{Why: cmp.Or(context.Cause(ctx), err)})
	} else {
		second.drive(ctx)
	}
	for _, stray := range d.closeSlots() {
		second.keep(journal.Event{PossibleIncident: &stray})
	}
}

// secondDriver readies the session for the tests of the second plan.
func (d *driver) secondDriver(p *plan.Plan, tests []*plan.Test) *driver {
	d.executor.Checkers, d.executor.Jobs = d.sanitizers, d.sanitizeJobs()
	for len(d.slots) < d.executor.Jobs {
		d.slots = append(d.slots, d.executor.NewSlot(len(d.slots)))
	}
	pass := &secondPass{driver: d, plan: p, tests: map[string]*plan.Test{}}
	known := &history.History{Tests: map[string]history.Test{}}
	for _, t := range tests {
		attempts, memory := d.journal.record.Result(t.BaseID()).Attempts, d.history.Tests[t.BaseID()].Memory
		for _, a := range attempts {
			memory = max(memory, a.PeakMemory)
		}
		// The tests of a file must not differ in this, or they could not share their process.
		t.SeenOneStream = t.SharedFile == nil && len(attempts) > 0 && !slices.ContainsFunc(attempts, verdict.MayUseSeveralStreams)
		pass.tests[t.ID], known.Tests[t.ID] = t, history.Test{Memory: memory}
	}
	options := d.options()
	options.History, options.MaxFail, options.Repeat, options.UntilFail = known, 0, 0, false
	options.Policy = func(t *plan.Test) verdict.Policy {
		policy := d.policy(t)
		policy.Retries, policy.Diagnose, policy.OnlyFindings = 0, false, true
		return policy
	}
	second := d.newDriver(dispatch.New(options, tests, func(string) *result.Result { return &result.Result{} }), d.journal, len(tests))
	second.launched, second.keep, pass.estimate = d.launched, pass.keep, second.estimate
	second.hinted = true // what a faster mode would save is known of the first pass alone
	return second
}

// secondPass puts what comes of the second plan into the journal of the first.
type secondPass struct {
	*driver
	plan     *plan.Plan
	tests    map[string]*plan.Test // by id
	estimate *estimate
}

func (s *secondPass) keep(e journal.Event) {
	switch {
	case e.Result != nil:
		s.estimate.count(e.ID, *e.Result)
		s.keepCheck(s.tests[e.ID], *e.Result)
	case e.PossibleIncident != nil:
		s.keepIncident(*e.PossibleIncident)
	case e.Problem != nil && e.Problem.Message == errBudget.Error():
	case e.ID == "":
		s.journal.add(e)
	}
}

func (s *secondPass) keepCheck(t *plan.Test, again result.Result) {
	again.Test = t.Test
	var seen []string
	_, kernels := kernel.Launched(again)
	for _, k := range kernels {
		if k.Own {
			seen = append(seen, k.ID)
		}
	}
	dropRecordings(&again)
	offerRules(t.ID, &again)
	r := verdict.WithCheck(*s.journal.record.Result(t.BaseID()), again, seen)
	if failure := r.Checks[len(r.Checks)-1].Failure; failure != "" && again.Status.Red() {
		again.Status, again.Message = result.Skipped, "not checked: "+strings.TrimPrefix(failure, "not checked: ")
	}
	e := journal.Event{ID: r.ID, Repro: r.Repro, Result: &r}
	r.Test = result.Test{XFail: r.XFail}
	s.journal.add(e)
	s.Console.Result(secret.Masked(s.journal.Secrets, again))
}

// keepIncident keeps only what a tool found. A fault or a failure with no finding may be the tool's own.
func (s *secondPass) keepIncident(in verdict.PossibleIncident) {
	if len(in.Findings) == 0 {
		return
	}
	tool, suspects := in.Findings[0].Tool, in.Suspects
	in.Suspects = nil
	for _, id := range suspects {
		tool, in.Suspects = s.tests[id].Tool, append(in.Suspects, s.tests[id].BaseID())
	}
	in.Repro = s.plan.ReproUnder(tool, in.Suspects)
	s.journal.add(journal.Event{PossibleIncident: &in})
}

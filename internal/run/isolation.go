package run

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/cordon-ci/cordon/internal/config"
	"github.com/cordon-ci/cordon/internal/journal"
	"github.com/cordon-ci/cordon/internal/plan"
	"github.com/cordon-ci/cordon/internal/result"
	"github.com/cordon-ci/cordon/internal/verdict"
	"github.com/cordon-ci/cordon/internal/worker"
	"github.com/cordon-ci/cordon/suites"
)

// Looking for a setting may take a tenth of the run's time, or else this long.
const leastDiagnosisTime = 10 * time.Second

// diagnoseIsolation runs a few failures again, to learn whether isolation caused them.
// All that is kept of those processes is a sentence for each such failure.
func (d *driver) diagnoseIsolation(ctx context.Context, p *plan.Plan) {
	if d.Config.NoDiagnose || d.Config.Repeating() || d.Config.Resume { // which runs no test twice that had its verdict
		return
	}
	ctx, cancel := context.WithTimeout(ctx, max(leastDiagnosisTime, time.Since(d.Started)/10))
	defer cancel()
	x := d.executor
	logs, keepTmp, echo := x.Logs, x.KeepTmp, x.Echo
	x.Logs, x.KeepTmp, x.Echo = x.Scratch, false, nil
	defer func() { x.Logs, x.KeepTmp, x.Echo = logs, keepTmp, echo }()

	var parted []verdict.Parted
	planned := map[string]*plan.Test{}
	for _, t := range p.Tests {
		if t.Isolate == config.PerTest && canRunAfterTheEnd(t) {
			group, setting := groupOf(t)
			planned[t.ID], parted = t, append(parted, verdict.Parted{Result: d.journal.record.Result(t.ID), Group: group, Setting: setting})
		}
	}
	diagnoses := verdict.DiagnoseIsolation(parted, func(tests []verdict.Parted) []result.Attempt {
		var job worker.Job
		var expected, startup result.Seconds
		for _, t := range tests {
			job.Tests = append(job.Tests, planned[t.ID])
			if len(t.Attempts) > 0 {
				startup = t.Attempts[0].Startup // which they now pay only once
				expected += t.Attempts[0].Duration - startup
			}
		}
		if deadline, _ := ctx.Deadline(); ctx.Err() != nil || (startup+expected).Duration() > time.Until(deadline) {
			return nil
		}
		return d.runAlone(ctx, job)
	})
	for _, id := range slices.Sorted(maps.Keys(diagnoses)) {
		d.journal.add(journal.Event{ID: id, Diagnosis: diagnoses[id]})
	}
}

// canRunAfterTheEnd reports whether a test can run again with one GPU and no fixture,
// and without undoing or redoing what others did.
func canRunAfterTheEnd(t *plan.Test) bool {
	if needs := t.Case.Needs; needs != nil && (len(needs.Cleanup)+len(needs.Demands) > 0 || len(needs.GPUs) > 1) {
		return false
	}
	return t.Case.Settled == nil && t.Tool == "" && !t.Fixture && !t.ExpectFault && t.GPU.Count <= 1 && !t.Launcher.Used()
}

// groupOf returns what the tests have in common that one setting would put in t's process.
func groupOf(t *plan.Test) (group any, setting string) {
	type key struct {
		program       suites.Program
		name, process string
	}
	grouper, ok := t.Case.Program.(suites.Grouper)
	switch {
	case !ok:
		return nil, ""
	case t.IsPartOfEntry():
		return key{t.Case.Program, t.Entry(), t.ProcessKey()}, fmt.Sprintf("give its suite `whole: [%q]` in cordon.yaml", t.Entry())
	}
	return key{t.Case.Program, grouper.Group(t.Case), t.ProcessKey()}, "use --isolate file"
}

// runAlone makes the job's process as a first attempt's, so that a parent which is still there can fork it.
func (d *driver) runAlone(ctx context.Context, job worker.Job) []result.Attempt {
	d.launched++
	job.Conditions, job.Alone, job.Log = d.first(job.Tests[0]), true, fmt.Sprintf("%d-diagnosis.log", d.launched)
	job.Purpose, job.Changes = result.Probe, job.Changes.Without(result.SharedGPU, result.SharedFolder)
	job.Needs.Put(result.NeedsFile, len(job.Tests) > 1)
	if !job.Tests[0].GPU.None {
		job.GPUs = d.firstGPUs(1)
	}
	if report := d.slots[0].Run(ctx, job); report.EndFailure == "" {
		return report.Attempts
	}
	return nil
}

package run

import (
	"context"
	"crypto/sha256"
	"fmt"
	"strings"
	"time"

	"github.com/cordon-ci/cordon/internal/history"
	"github.com/cordon-ci/cordon/internal/journal"
	"github.com/cordon-ci/cordon/internal/plan"
	"github.com/cordon-ci/cordon/internal/ranks"
	"github.com/cordon-ci/cordon/internal/result"
	"github.com/cordon-ci/cordon/internal/secret"
	"github.com/cordon-ci/cordon/suites"
)

// end does what follows the last attempt, and closes the journal's account.
func (d *driver) end(ctx context.Context, p *plan.Plan) {
	whole, record := !d.dispatcher.Stopped(), d.journal.record
	if whole {
		d.surveyKernels(p)
		for _, source := range d.sources {
			d.finishSuite(source, d.exec(ctx, source, ranks.Launcher{}))
		}
	}
	d.diagnoseIsolation(ctx, p) // after the totals, to which its processes must not add
	for _, stray := range d.closeSlots() {
		d.journal.add(journal.Event{PossibleIncident: &stray})
	}
	firstPass := time.Since(d.estimate.began)
	if whole {
		d.sanitize(ctx, p)
	}
	if p.Digest() != record.Digest {
		d.journal.add(journal.Event{Warning: "test files changed during the run, so its results may mix the old and the new version", Risk: result.ChangedFiles})
	}
	if whole {
		if w := d.history.Collapse(d.selection(nil), history.SizeOf(record.Results)); w != "" {
			d.journal.add(journal.Event{Warning: w})
		}
		d.journal.add(journal.Event{Hint: d.startupHint(record.Results, firstPass)})
	}
	for _, hint := range builtinHints(record.Results) {
		d.journal.add(journal.Event{Hint: hint})
	}
	d.journal.add(journal.Event{Ended: new(result.SecondsOf(time.Since(d.Started)))})
}

func (d *driver) finishSuite(source *plan.Source, exec suites.Exec) {
	finisher, ok := source.Adapter.(suites.Finisher)
	if !ok {
		return
	}
	total, err := finisher.Finish(exec)
	if total.Report != "" {
		fmt.Fprintln(d.Console.Output(), total.Report)
	}
	for _, why := range total.Failures {
		d.journal.add(journal.Event{Problem: &result.Problem{Code: result.ExitFailed, Message: fmt.Sprintf("suite %s failed as a whole: %s", source.Name, why)}})
	}
	if total.Coverage != nil {
		total.Coverage.Suite = strings.Join(append([]string{source.Name}, plan.Pairs(secret.Masked(d.Config.Secrets, source.Matrix))...), "@")
		d.journal.add(journal.Event{Coverage: total.Coverage})
	}
	if err != nil {
		d.journal.add(journal.Event{Problem: new(result.ProblemOf(err))})
	}
}

// Remember adds a finished run of p to the history, under the name of its selection
// if it has one, and deletes the oldest runs.
func (r *Request) Remember(p *plan.Plan, report *result.Run, selection string) {
	outdated := p.Outdated
	if report.Counts()[result.NotRun] > 0 {
		outdated = nil // the tests in their place may not have run
	}
	// With --out, the checkout may well be read-only.
	if err := history.Update(journal.Home, report, selection, outdated); err != nil && r.Config.Out == "" {
		report.Warnings = append(report.Warnings, "history was not saved: "+err.Error())
	}
	journal.Prune(max(1, r.Config.KeepRuns))
}

// selection names what was asked for, so that runs of the same can be compared.
// It is empty if the report, which may be nil, is no fair measure of that.
func (s *session) selection(report *result.Run) string {
	c := s.Config
	if c.LastFailed || c.SelectsFromFiles() || c.Repeating() || report != nil && report.Counts()[result.NotRun] > 0 {
		return ""
	}
	args, _ := c.Secrets.Refer(s.Args) // a short password could be found from the hash
	asked := []any{s.Targets, args, c.Filter, c.Keyword, c.Marker, c.Tools, c.Isolate, c.Path, fmt.Sprint(c.Shard)}
	if choice, configuration := c.EntryChoice(), c.Configuration(); len(choice) > 0 || configuration != "" {
		asked = append(asked, choice, configuration) // only then, so that other runs keep the names in their history
	}
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", asked))
	return fmt.Sprintf("%x", sum[:8])
}

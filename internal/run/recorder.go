package run

import (
	"errors"
	"syscall"

	"github.com/cordon-ci/cordon/internal/journal"
	"github.com/cordon-ci/cordon/internal/plan"
	"github.com/cordon-ci/cordon/internal/result"
	"github.com/cordon-ci/cordon/internal/secret"
)

// recorder keeps a run's journal on disk and its record in memory in step. If
// the disk fails, the record goes on, and the reports are still whole.
type recorder struct {
	*journal.Writer
	record *journal.Record
	plan   *plan.Plan
	err    error // the first error in writing
	told   bool  // newError has returned it
}

func createJournal(dir string, h journal.Header, p *plan.Plan) (*recorder, error) {
	w, err := journal.Create(dir)
	if errors.Is(err, syscall.ENOSPC) {
		return nil, err
	} else if err != nil {
		return nil, result.Usage(err)
	}
	w.Secrets = p.Secrets
	r := &recorder{Writer: w, record: journal.NewRecord(w.Dir, secret.Masked(p.Secrets, h)), plan: p}
	tests := p.Entries()
	for _, t := range tests {
		r.record.Apply(journal.Event{Test: secret.Masked(p.Secrets, t)})
	}
	if err := w.Begin(h, tests); err != nil {
		return nil, errors.Join(err, w.Close())
	}
	return r, nil
}

func reopenJournal(dir string, h journal.Header, p *plan.Plan) (*recorder, error) {
	w, record, err := journal.Reopen(dir)
	if err != nil {
		return nil, result.Usage(err)
	}
	h.Digest = p.Resume(record.Digest)
	if err := record.Resumable(h); err != nil {
		w.Close()
		return nil, result.Usage(err)
	}
	w.Secrets = p.Secrets
	r := &recorder{Writer: w, record: record, plan: p}
	r.add(journal.Event{Resumed: &h.Info})
	return r, nil
}

// add is the only way in which anything becomes part of the run's record.
func (r *recorder) add(e journal.Event) {
	if in := e.PossibleIncident; in != nil && in.Repro == "" {
		in.Repro = r.plan.Repro(in.Suspects)
	}
	if e.Result != nil && e.Result.Status != result.Passed && e.Result.HasChangingID() {
		e.Repro = r.plan.ReproAnyParameters(e.ID)
	}
	r.record.Apply(secret.Masked(r.Secrets, e))
	if err := r.Append(e); err != nil && r.err == nil {
		r.err = err
		r.record.Apply(journal.Event{Problem: new(result.ProblemOf(err))})
	}
}

// newError returns the error in writing the journal, once.
func (r *recorder) newError() error {
	if r.err == nil || r.told {
		return nil
	}
	r.told = true
	return r.err
}

package run

import (
	"fmt"
	"maps"

	"github.com/cordon-ci/cordon/internal/history"
	"github.com/cordon-ci/cordon/internal/journal"
	"github.com/cordon-ci/cordon/internal/result"
	"github.com/cordon-ci/cordon/internal/saved"
)

// earlierSelection returns the base ids that --lf or --lf-from selects, and the shard
// that a resumed run had. Such a run keeps the ids that it began with, though its own
// passes have changed the history since, and its report may have replaced the one
// that it read. A shard can't, as it knows only its own.
func (s *session) earlierSelection() (failed map[string]bool, shard *result.Shard, err error) {
	cfg := s.Config
	if cfg.Resume && (cfg.LastFailed || len(cfg.FailedIn) > 0 || cfg.Shard.Count > 0) {
		record, err := journal.Read(cfg.Out)
		if err != nil {
			return nil, nil, err
		}
		if shard = record.Info.Shard; cfg.Shard.Count == 0 {
			failed = map[string]bool{}
			for _, t := range record.Results {
				failed[t.BaseID()] = true
			}
			return failed, nil, nil
		}
	}
	if len(cfg.FailedIn) == 0 {
		return s.history.Failed, shard, nil
	}
	failed, err = failedIn(cfg.FailedIn)
	return failed, shard, err
}

func failedIn(reports []string) (map[string]bool, error) {
	failed := map[string]bool{}
	for _, path := range reports {
		run, _, err := saved.Run(path)
		if err != nil {
			return nil, fmt.Errorf("--lf-from: %w", err)
		}
		if len(run.Tests) == 0 && run.Shard == nil && len(reports) == 1 {
			return nil, fmt.Errorf("--lf-from: %s is of a run that did not get as far as its tests", path)
		}
		maps.Copy(failed, history.Failures(run))
	}
	return failed, nil
}

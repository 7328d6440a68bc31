package plan

import (
	"github.com/cordon-ci/cordon/internal/check/baseline"
	"github.com/cordon-ci/cordon/internal/config"
	"github.com/cordon-ci/cordon/internal/filter"
	"github.com/cordon-ci/cordon/internal/result"
	"github.com/cordon-ci/cordon/internal/verdict"
)

// Gates returns what the run must meet. The earlier report, its baseline, may be nil.
func (p *Plan) Gates(cfg *config.Resolved, earlier *result.Earlier) verdict.Gates {
	g := verdict.Gates{MinTests: cfg.MinTests, AllowSkipped: cfg.AllowSkipped, Strict: cfg.Strict}
	if earlier == nil {
		return g
	}
	tests := p.underPresentIDs(earlier.Tests)
	// Only a finding of some test's can be shown to be gone.
	g.Known = baseline.List(&result.Earlier{Tests: tests})
	// Of a test that is no longer listed, only a filter can say whether it
	// would have been selected.
	byFilter := cfg.Keyword == "" && cfg.Marker == "" && !cfg.LastFailed && !cfg.SelectsFromFiles() && len(cfg.EntryChoice()) == 0
	f, seen := filter.New(cfg.Filter...), map[string]bool{}
	for _, t := range tests {
		id := result.Test{ID: t.ID, Tool: t.Tool}.BaseID()
		selected, listed := p.listed[id]
		if t.Status.Ran() && !seen[id] && (selected || !listed && byFilter && f.Match(t.Name, t.Suite+"::"+t.Name, id, t.ID)) {
			seen[id], g.Expected = true, append(g.Expected, id)
		}
	}
	return g
}

package plan

import (
	"github.com/cordon-ci/cordon/internal/config"
	"github.com/cordon-ci/cordon/internal/filter"
	"github.com/cordon-ci/cordon/internal/result"
	"github.com/cordon-ci/cordon/internal/verdict"
)

// Gates returns what the run must meet. The baseline may be nil.
func (p *Plan) Gates(cfg *config.Resolved, baseline *result.Earlier) verdict.Gates {
	g := verdict.Gates{MinTests: cfg.MinTests, AllowSkipped: cfg.AllowSkipped}
	if baseline == nil {
		return g
	}
	// Of a test that is no longer listed, only a filter can say whether it
	// would have been selected.
	byFilter := cfg.Keyword == "" && cfg.Marker == "" && !cfg.LastFailed
	f, seen, known := filter.New(cfg.Filter...), map[string]bool{}, map[string]int{}
	for _, t := range p.underPresentIDs(baseline.Tests) {
		id := result.Test{ID: t.ID, Tool: t.Tool}.BaseID()
		selected, listed := p.listed[id]
		if t.Status.Ran() && !seen[id] && (selected || !listed && byFilter && f.Match(t.Name, t.Suite+"::"+t.Name, id, t.ID)) {
			seen[id], g.Expected = true, append(g.Expected, id)
		}
		for _, finding := range t.Findings {
			if finding.SuppressedBy != "" {
				continue
			}
			i, ok := known[finding.Signature]
			if !ok {
				i, g.Known = len(g.Known), append(g.Known, verdict.KnownFinding{Finding: finding})
				known[finding.Signature] = i
			}
			g.Known[i].Tests = append(g.Known[i].Tests, t.ID)
		}
	}
	return g
}

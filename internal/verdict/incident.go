package verdict

import (
	"slices"

	"github.com/cordon-ci/cordon/internal/result"
)

// Sighting is a GPU fault or finding that was seen while several tests could
// have caused it. Unless one of them is then blamed, it becomes an incident.
type Sighting struct {
	result.Incident
	Fault bool `json:"fault,omitempty"` // a fault or an Xid; otherwise its findings
	// Assert is set if the fault is a device assert, which a test that passes
	// may have meant.
	Assert bool `json:"assert,omitempty"`
}

// explainedBy reports whether the results of its suspects account for s.
func (s Sighting) explainedBy(results map[string]*result.Result) bool {
	faulted, seen := false, map[string]bool{}
	for _, id := range s.Suspects {
		r := results[id]
		if r == nil {
			continue
		}
		for _, a := range r.Attempts {
			provoked := a.Fault == result.AssertFault || slices.Contains(a.Xids, result.AssertXid)
			faulted = faulted || s.Assert && !s.Warning && provoked && !a.Red() || Faulted(a) && (r.Status.Red() || a.Fault != "")
			for _, f := range a.Findings {
				seen[f.Signature] = seen[f.Signature] || !a.Batch || f.Excused()
			}
		}
	}
	if s.Fault {
		return faulted
	}
	return len(s.Findings) > 0 && !slices.ContainsFunc(s.Findings, func(f result.Finding) bool { return !seen[f.Signature] })
}

// Faulted reports whether the attempt shows a GPU fault that can only be its
// own test's.
func Faulted(a result.Attempt) bool {
	fatal := slices.ContainsFunc(a.Findings, func(f result.Finding) bool { return f.Fatal })
	return !a.Batch && a.Void == "" && (a.Fault != "" || fatal || a.Solo && a.FaultXid() != 0)
}

package verdict

import (
	"slices"

	"github.com/cordon-ci/cordon/internal/result"
)

// PossibleIncident is a GPU fault, finding or failure that was seen while several tests could
// have caused it. Unless one of them is then blamed, it becomes an incident.
type PossibleIncident struct {
	result.Incident
	Fault   bool `json:"fault,omitempty"`   // a fault or an Xid
	Trip    bool `json:"trip,omitempty"`    // the fault is any trip of the guard
	Failure bool `json:"failure,omitempty"` // an ordinary failure of a shared process
	// Assert is set if the fault is a device assert, which a test that passes
	// may have meant.
	Assert bool `json:"assert,omitempty"`
	// Plain holds the suspects that ran with neither guard nor tool. A trip that
	// was put down to the guard can't explain what happened without the guard.
	Plain []string `json:"plain,omitempty"`
}

// explainedBy reports whether the results of its suspects account for s. Excused
// holds the findings that rules excused in batches.
func (s PossibleIncident) explainedBy(results map[string]*result.Result, excused map[result.FindingKey]bool) bool {
	var seen []result.Finding
	needsPools := false
	for _, id := range s.Suspects {
		r := results[id]
		if r == nil {
			continue
		}
		if s.Failure && (r.Status.Red() || r.Status == result.Flaky || r.Status == result.XFailed && r.XFail.Holds()) {
			return true
		}
		needsPools = needsPools || r.PoolsOn
		for _, a := range r.Attempts {
			if s.Fault && s.faultExplainedBy(r, a) {
				return true
			}
			for _, f := range a.Findings {
				if !a.Batch || f.Excused() {
					seen = append(seen, f)
				}
			}
		}
	}
	unseen := func(f result.Finding) bool {
		// A graph capture that failed for lack of a pool can spoil the tests after it too.
		return !recurs(f, seen) && !excused[f.Key()] && (!needsPools || !mayComeOfNoPools(f))
	}
	return len(s.Findings) > 0 && !slices.ContainsFunc(s.Findings, unseen)
}

// recurs reports whether a finding of a shared process is among those seen later. That
// process may have been ended in the middle of a report, before it had said where the
// bug is. Any bug of that kind may then be the same.
func recurs(f result.Finding, seen []result.Finding) bool {
	nowhere := f.Kernel == "" && f.File == "" && len(f.Host) == 0
	return slices.ContainsFunc(seen, func(later result.Finding) bool {
		return later.Key() == f.Key() || nowhere && later.Tool == f.Tool && later.Kind == f.Kind
	})
}

func (s PossibleIncident) faultExplainedBy(r *result.Result, a result.Attempt) bool {
	provoked := !a.Red() && (a.Fault == result.AssertFault || slices.Contains(a.Xids, result.AssertXid))
	_, tripped := tripOf(a)
	switch {
	case tripped && !r.Status.Red() && slices.Contains(s.Plain, r.ID):
		return false
	case tripped && a.Void == "" && (s.Trip || brokeMemory(a)):
		return true // and that was judged
	case provoked:
		// The test's own warning tells of the assert, if it saw one itself.
		return s.Assert && (!s.Warning || a.Fault != "")
	case r.Status.Red():
		return faulted(a)
	}
	return faulted(a) && (a.Fault != "" || excusedFatal(a) != nil) // and the config excuses it
}

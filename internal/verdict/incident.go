package verdict

import (
	"fmt"
	"slices"

	"github.com/cordon-ci/cordon/internal/result"
)

// PossibleIncident is a GPU fault, finding or failure that was seen while several tests could
// have caused it. Unless one of them is then blamed, it becomes an incident.
type PossibleIncident struct {
	result.Incident
	Fault   bool `json:"fault,omitempty"`   // a fault or an Xid
	Trip    bool `json:"trip,omitempty"`    // the fault is any trip of a screen
	Failure bool `json:"failure,omitempty"` // a shared process failed, and none of its tests
	// Assert is set if the fault is a device assert, which a test that passes
	// may have meant.
	Assert bool `json:"assert,omitempty"`
	// Plain holds the suspects that ran with neither screen nor tool. A trip or a
	// finding that was let pass can't explain what happened without them.
	Plain []string `json:"plain,omitempty"`
}

// incidentsIn returns the possible incidents that a shared process leaves.
func (policy Policy) incidentsIn(p Process) (all []PossibleIncident) {
	a := p.ending()
	if a.Void != "" || a.Tripped(result.TripMisaligned) {
		return nil
	}
	advisories := slices.DeleteFunc(slices.Clone(a.Findings), func(f result.Finding) bool { return !f.Warns() })
	a.Findings = slices.DeleteFunc(slices.Clone(a.Findings), func(f result.Finding) bool { return f.Advisory })
	if in, found := policy.troubleIn(p, a); found {
		all = append(all, in)
	}
	if len(advisories) > 0 {
		all = append(all, advisoriesIn(p, advisories))
	}
	for i := range all {
		all[i].Suspects, all[i].Log = p.Tests, a.Log
	}
	return all
}

// troubleIn returns the possible incident for the worst thing that went wrong in a process.
func (policy Policy) troubleIn(p Process, a result.Attempt) (in PossibleIncident, found bool) {
	switch in.Findings = result.Open(a.Findings); {
	case len(in.Findings) > 0:
		in.Message = p.foundIn(in.Findings[0])
	case a.Fault != "" && len(a.Findings) == 0:
		in.Fault, in.Assert = true, a.Fault == result.AssertFault
		in.Message = fmt.Sprintf("%s ended with %s, but none of its tests did when run alone", p.kind(), a.Fault)
	case len(a.Trips()) > 0:
		in.Fault, in.Trip, in.Warning = true, true, !a.Tripped(result.TripFault, result.TripDamage)
		in.Message = lines(fmt.Sprintf("%s in %s, and in no test that ran alone", policy.saw(a.Trips()[0]), p.kind()),
			onlyIf(p.FollowsOthers(), "A test may reach the bug only after the earlier ones. To name the kernel, run the file under the sanitizer."))
	case p.Suspect < 0 && a.Status.Red() && !p.Partial && (len(p.Tests) > 1 || p.Purpose == result.First):
		in.Failure = true
		in.Message = p.kind() + " failed, but none of its tests did when run alone: " + headline(a.Message)
	}
	return in, in.Message != ""
}

// advisoriesIn returns the possible incident for a shared process's advisory
// findings. It is only a warning unless they can be why the process failed.
func advisoriesIn(p Process, findings []result.Finding) PossibleIncident {
	in := result.Incident{Message: p.foundIn(findings[0]), Findings: findings, Warning: true}
	failed := p.ending().Status.Red() || p.whole().Status.Red()
	for i, f := range findings {
		if failed && (!f.Warning || f.SetsExit && !p.whole().Signs.Has(result.OwnFailure)) {
			findings[i].Advisory, in.Warning = false, false
		}
	}
	return PossibleIncident{Incident: in}
}

func (p Process) foundIn(f result.Finding) string {
	return fmt.Sprintf("%s was found in %s, and in no test that ran alone", f, p.kind())
}

// kind says in words what kind of process it is.
func (p Process) kind() string {
	if p.FollowsOthers() {
		return "a file's process"
	}
	return "a batch"
}

// narrowedBy reports whether the trouble of s came back in one part of its suspects, and in no other.
func (s PossibleIncident) narrowedBy(others []PossibleIncident) bool {
	var parts [][]string
	for _, other := range others {
		if s.cameBackAs(other) {
			parts = append(parts, other.Suspects)
		}
	}
	all := slices.Concat(parts...)
	return slices.ContainsFunc(parts, func(part []string) bool { return includes(part, all) })
}

// cameBackAs reports whether other is the trouble of s among fewer of its suspects.
func (s PossibleIncident) cameBackAs(other PossibleIncident) bool {
	if len(other.Suspects) >= len(s.Suspects) || other.Warning != s.Warning {
		return false
	}
	unseen := func(f result.Finding) bool { return !recurs(f, other.Findings) }
	sameFindings := len(s.Findings) > 0 && !slices.ContainsFunc(s.Findings, unseen)
	return (sameFindings || s.Failure && other.Failure) && includes(s.Suspects, other.Suspects)
}

// repeats reports whether s says nothing that an incident does not.
func (s PossibleIncident) repeats(in result.Incident) bool {
	return in.Message == s.Message && includes(in.Suspects, s.Suspects)
}

func includes(all, some []string) bool {
	return !slices.ContainsFunc(some, func(id string) bool { return !slices.Contains(all, id) })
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
		if s.Failure && r.Status.Red() {
			return true
		}
		needsPools = needsPools || r.PoolsOn
		for _, a := range r.Attempts {
			if s.Fault && s.faultExplainedBy(r, a) {
				return true
			}
			for _, f := range a.Findings {
				if !a.Shared() || isInspection(a) || f.Excused() {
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
	checked := tripped || a.ToolName != "" || excusedFatal(a) != nil
	switch {
	case checked && !r.Status.Red() && slices.Contains(s.Plain, r.ID):
		return false
	case tripped && (s.Trip || brokeMemory(a)):
		return true // and that was judged
	case a.Tripped(result.TripMisaligned):
		return true // the screen itself caused that
	case provoked:
		// The test's own warning tells of the assert, if it saw one itself.
		return s.Assert && (!s.Warning || a.Fault != "")
	case r.Status.Red():
		return faulted(a)
	}
	return faulted(a) && (a.Fault != "" || excusedFatal(a) != nil) // and the config excuses it
}

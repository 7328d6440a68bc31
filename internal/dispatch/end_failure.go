package dispatch

import (
	"strings"

	"github.com/cordon-ci/cordon/internal/result"
	"github.com/cordon-ci/cordon/internal/verdict"
)

// spreadEndFailure fails each test of a process that failed at its end, so that
// they run again in smaller groups. If none then fails, it is an incident.
func spreadEndFailure(j *job, e *JobEnded) {
	first := e.Attempts[0]
	if e.EndFailure == "" || !e.Orderly || first.Void != "" {
		return
	}
	e.Orderly = false
	for i := range e.Attempts {
		a := &e.Attempts[i]
		if a.Status, a.Message = result.Failed, e.EndFailure; a.Signal != 0 {
			a.Status = result.Crashed
		}
	}
	if len(first.Findings) > 0 || j.Purpose == result.Probe { // a finding has an incident of its own
		return
	}
	headline, _, _ := strings.Cut(e.EndFailure, "\n")
	e.Strays = append(e.Strays, verdict.PossibleIncident{Failure: true, Incident: result.Incident{
		Message:  processOf(j) + " failed at its end, but none of its tests did when run alone: " + headline,
		Suspects: j.testIDs(), Log: first.Log,
	}})
}

package verdict

import (
	"slices"

	"github.com/cordon-ci/cordon/internal/result"
)

// blameAdvisories returns the attempt with those of its advisory findings open
// that account for its failure. An error always does. A warning, such as a leak,
// may as well follow from a failure or have nothing to do with it, so it is blamed
// only where nothing else is.
func (q *inquiry) blameAdvisories(a result.Attempt) result.Attempt {
	if !a.Status.Red() {
		return a
	}
	causes := []func(result.Finding) bool{func(f result.Finding) bool { return !f.Warning }}
	if !q.mayFailOtherwise(a) {
		causes = append(causes, func(f result.Finding) bool { return f.SetsExit }, func(f result.Finding) bool { return !f.Outlived })
	}
	a.Findings = slices.Clone(a.Findings)
	for _, isCause := range causes {
		blamed := false
		for i, f := range a.Findings {
			if f.Warns() && isCause(f) {
				a.Findings[i].Advisory, blamed = false, true
			}
		}
		if blamed {
			break
		}
	}
	return a
}

// mayFailOtherwise reports whether anything but a warning could be why an attempt failed.
// A test's leak is its own, whatever earlier tests it lacks.
func (q *inquiry) mayFailOtherwise(a result.Attempt) bool {
	a.Changes = a.Changes.Without(result.Apart)
	suspects, _ := q.suspects(a)
	faulted := a.Fault != "" || a.FaultXid() != 0
	return a.Signs.Has(result.OwnFailure) || a.Status == result.Timeout || faulted || len(suspects) > 0 || exitIsExcused(a)
}

// exitIsExcused reports whether an attempt failed by an exit code that a tool put
// in place of the program's, for findings that are all excused. Only an attempt
// with that tool muted can tell how the program would have ended.
func exitIsExcused(a result.Attempt) bool {
	replaced := slices.ContainsFunc(a.Findings, func(f result.Finding) bool { return f.SetsExit })
	explained := slices.ContainsFunc(a.Findings, func(f result.Finding) bool {
		return f.SetsExit && !f.Excused() || f.Advisory && !f.SetsExit && !f.Warning
	})
	const sigabrt = 6 // a tool may be told to abort in place of exiting
	ended := a.Status == result.Failed || a.Status == result.Crashed && a.Signal == sigabrt
	otherwise := explained || a.Signs.Has(result.OwnFailure) || a.Unchecked != "" || a.Fault != ""
	return replaced && ended && !otherwise && !a.Options.Has(result.Muted)
}

// markAdvisories adds to a result the advisory findings of all its tries, which
// no later one takes back, and warns of those that nothing excuses.
func (q *inquiry) markAdvisories(r *result.Result) {
	for _, a := range q.allTries() {
		for _, f := range a.Findings {
			if f.Advisory && !a.Shared() && !hasBug(r.Findings, f) {
				r.Findings = append(r.Findings, f)
			}
		}
	}
	for _, f := range r.Findings {
		switch {
		case f.Warns():
			warnOf(r, f)
		case f.Advisory && !f.Warning && !f.SetsExit && r.Status.Red():
			r.Warnings = append(r.Warnings, f.String()+" is suppressed or known, but nothing can keep "+f.Tool+" from ending the process there")
		}
	}
}

func hasBug(findings []result.Finding, f result.Finding) bool {
	return slices.ContainsFunc(findings, func(g result.Finding) bool { return g.Key() == f.Key() })
}

func warnOf(r *result.Result, f result.Finding) {
	if warning := describe([]result.Finding{f}); !slices.Contains(r.Warnings, warning) {
		r.Warnings = append(r.Warnings, warning)
	}
	if !r.Status.Red() && !slices.Contains(r.Risks, result.AdvisoryFinding) {
		r.Risks = append(r.Risks, result.AdvisoryFinding)
	}
}

// isAdvisory reports whether an incident is only a warning, in spite of its findings.
func isAdvisory(in result.Incident) bool {
	return in.Warning && slices.ContainsFunc(in.Findings, result.Finding.Warns)
}

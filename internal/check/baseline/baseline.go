// Package baseline tells which findings an earlier report already had.
//
// A signature names a function's bugs of one kind, whatever their lines, since
// lines move. So a finding is held against the known findings of its signature
// by its place: its line, and its kernel's name, which may hold a line too. It is
// the known finding at the same place. Failing that, it is one that has moved:
// one that the same test had, and that no other finding stands for now. Where the
// text of both lines is known, it must be the same.
//
// A missing wait is named by the work that was not waited for, and the bug is in whatever
// uses that. So a finding that may or may not be a bug is known only in the tests that had it.
//
// In doubt a finding is new. A known one that looks new costs a minute, and a new
// one that looks known is lost.
package baseline

import (
	"regexp"
	"slices"
	"strings"

	"github.com/cordon-ci/cordon/internal/check/finding"
	"github.com/cordon-ci/cordon/internal/check/symbol"
	"github.com/cordon-ci/cordon/internal/result"
)

// List returns the findings in a report that no rule suppressed, each once.
func List(report *result.Earlier) (all []result.KnownFinding) {
	index := map[result.FindingKey]int{}
	add := func(findings []result.Finding, checks []result.Check, tests ...string) {
		for _, f := range findings {
			if f.SuppressedBy != "" {
				continue
			}
			// An earlier release may have given two bugs one signature.
			key := f.Key()
			key.Signature += finding.Signature(&f)
			i, seen := index[key]
			if !seen {
				i, all = len(all), append(all, result.KnownFinding{Finding: f})
				index[key] = i
			}
			all[i].Sanitized = all[i].Sanitized || slices.ContainsFunc(checks, func(c result.Check) bool { return c.Tool == f.Tool })
			all[i].Tests = append(all[i].Tests, tests...)
		}
	}
	for _, t := range report.Tests {
		add(t.Findings, t.Checks, t.ID)
	}
	for _, incident := range report.Incidents {
		add(incident.Findings, nil, incident.Suspects...)
	}
	add(report.Findings, nil)
	return all
}

// Baseline is the known findings, ready for comparing. It is safe for concurrent use.
type Baseline struct {
	all    []result.KnownFinding
	byName map[string][]*result.KnownFinding
}

// New returns the baseline of these findings. It signs them again from their
// stacks, so it does not matter which release of cordon wrote them.
func New(all []result.KnownFinding) *Baseline {
	b := &Baseline{all: all, byName: map[string][]*result.KnownFinding{}}
	for i := range all {
		k := &all[i]
		names := signatures(&k.Finding)
		if k.Kernel == "" {
			names = append(names, wording(&k.Finding))
		}
		for _, name := range names {
			b.byName[name] = append(b.byName[name], k)
		}
	}
	return b
}

// signatures returns a finding's signature of today, and the one that it was
// stored with. A report may have been trimmed to nothing but the latter.
func signatures(f *result.Finding) []string {
	if f.Kind == "" {
		return []string{f.Key().Signature}
	}
	return slices.Compact([]string{finding.Signature(f), f.Key().Signature})
}

var number = regexp.MustCompile(`\b(?:0x[0-9a-f]+|\d+)\b`)

// wording returns a report's first line without its numbers. It is what names a
// finding whose kernel is in that line, where an earlier release did not see it.
func wording(f *result.Finding) string { return number.ReplaceAllString(f.Summary, "") }

// candidates returns the known findings that a finding of these tests may be, at its place or another.
func (b *Baseline) candidates(f *result.Finding, tests []string) (all []*result.KnownFinding) {
	names := signatures(f)
	if f.Kernel != "" && strings.Contains(f.Summary, f.Kernel) {
		names = append(names, wording(f))
	}
	for _, name := range names {
		for _, k := range b.byName[name] {
			alike := finding.SameKernel(f, &k.Finding) && sameText(f.Source, k.Source) && sameText(f.Assertion, k.Assertion)
			if alike && (f.Unless == "" || hadBy(k, tests)) {
				all = append(all, k)
			}
		}
	}
	return all
}

// sameText reports whether two lines of source differ only in spacing, as far as is known.
func sameText(a, b string) bool {
	return a == "" || b == "" || strings.Join(strings.Fields(a), "") == strings.Join(strings.Fields(b), "")
}

// match reports, for each finding of one process, whether it is known. It also
// returns the known findings that those stand for. One of them has moved only if
// mayMove allows it.
func (b *Baseline) match(findings []result.Finding, tests []string, mayMove func(*result.KnownFinding, *result.Finding) bool) (matched []bool, takenBy map[*result.KnownFinding]result.FindingKey) {
	matched, takenBy = make([]bool, len(findings)), map[*result.KnownFinding]result.FindingKey{}
	candidates := make([][]*result.KnownFinding, len(findings))
	for i := range findings {
		f := &findings[i]
		candidates[i] = b.candidates(f, tests)
		for _, k := range candidates[i] {
			if k.Line == f.Line && symbol.Short(k.Kernel) == symbol.Short(f.Kernel) {
				matched[i], takenBy[k] = true, finding.Place(f)
			}
		}
	}
	for i := range findings {
		f := &findings[i]
		for _, k := range candidates[i] {
			// Findings that differ only in their callers or sizes share a place.
			if by, taken := takenBy[k]; !matched[i] && (!taken || by == finding.Place(f)) && mayMove(k, f) {
				matched[i], takenBy[k] = true, finding.Place(f)
			}
		}
	}
	return matched, takenBy
}

// hadBy reports whether any of the tests had k. A saved log has no tests, and is
// taken to be of the same program.
func hadBy(k *result.KnownFinding, tests []string) bool {
	return len(k.Tests) == 0 || len(tests) == 0 || slices.ContainsFunc(k.Tests, func(id string) bool { return slices.Contains(tests, id) })
}

// Mark marks each unsuppressed finding of one process as new or known, and with
// tolerate set excuses the known ones. Tests holds every name of the process's tests.
func (b *Baseline) Mark(findings []result.Finding, tolerate bool, tests ...string) {
	matched, _ := b.match(findings, tests, func(k *result.KnownFinding, f *result.Finding) bool {
		// A line that has no twin in its file is known by its text, in any test.
		return hadBy(k, tests) || k.Source != "" && finding.SourceIsUnique(f)
	})
	for i := range findings {
		switch f := &findings[i]; {
		case f.SuppressedBy != "":
		case matched[i]:
			f.Baseline, f.Tolerated = result.Known, tolerate
		default:
			f.Baseline = result.New
		}
	}
}

// Gone returns the known findings that a run does not have, though all their tests ran.
func (b *Baseline) Gone(run *result.Run) (gone []result.Finding) {
	seen, results := map[*result.KnownFinding]bool{}, run.ByID()
	see := func(findings []result.Finding, tests ...string) {
		_, taken := b.match(findings, tests, func(k *result.KnownFinding, f *result.Finding) bool {
			return hadBy(k, tests) || f.Baseline == result.Known
		})
		for k := range taken {
			seen[k] = true
		}
	}
	for _, r := range run.Tests {
		see(r.Findings, r.ID)
	}
	see(run.Unattributed)
	for i, k := range b.all {
		unlookedFor := func(id string) bool {
			r := results[id]
			return r == nil || !r.Status.Ran() || k.Sanitized && !r.HasCheck(k.Tool)
		}
		if !seen[&b.all[i]] && !slices.ContainsFunc(k.Tests, unlookedFor) {
			gone = append(gone, k.Finding)
		}
	}
	return gone
}

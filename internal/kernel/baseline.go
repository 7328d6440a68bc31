package kernel

import (
	"slices"

	"github.com/cordon-ci/cordon/internal/result"
)

// Baseline is the kernels of an earlier report, and how its tests launched them.
// A nil Baseline has none.
type Baseline struct {
	tests    map[string]*result.Launched // by id
	launches map[use][]result.Launch
	built    map[string]bool // the fingerprints of all its kernels, launched or not
	// uncleared has the kernels that --sanitize did not reach, and the launches of tests that had
	// a finding. A bug has not been fixed by being merged.
	uncleared map[use]bool
}

// use is a test's launches of some code. With no test, it is all the tests'.
type use struct{ fingerprint, test string }

// NewBaseline returns nil if there is no report, or if it has no record of launches.
func NewBaseline(report *result.Earlier) *Baseline {
	if report == nil || !slices.ContainsFunc(report.Tests, func(t result.EarlierTest) bool { return t.Launched != nil }) {
		return nil
	}
	b := &Baseline{tests: map[string]*result.Launched{}, launches: map[use][]result.Launch{}, built: map[string]bool{}, uncleared: map[use]bool{}}
	fingerprints := map[string]string{}
	for _, k := range report.Kernels {
		fingerprints[k.ID], b.built[k.Fingerprint] = k.Fingerprint, true
		if len(k.Unreached()) > 0 {
			b.uncleared[use{k.Fingerprint, ""}] = true
		}
	}
	for _, t := range report.Tests {
		if t.Launched == nil {
			continue
		}
		b.tests[t.ID] = t.Launched
		for _, u := range t.Launched.Kernels {
			own, all := use{fingerprints[u.Kernel], t.ID}, use{fingerprints[u.Kernel], ""}
			if t.Status.Red() && len(result.Open(t.Findings)) > 0 {
				b.uncleared[own] = true
				continue
			}
			b.launches[own], b.launches[all] = append(b.launches[own], u.Launches...), append(b.launches[all], u.Launches...)
		}
	}
	return b
}

// Mark says of each of the project's kernels that a test launched whether it has
// changed. The kernels are in the order of launched's.
func (b *Baseline) Mark(test string, launched *result.Launched, kernels []*result.Kernel) {
	for i, k := range kernels {
		if k.Own {
			launched.Kernels[i].Changed = b.difference(test, launched.SharedProcess, k, launched.Kernels[i].Launches)
		}
	}
}

// MarkUnlaunched says of kernels that no test launched whether their code is new.
func (b *Baseline) MarkUnlaunched(kernels []result.Kernel) {
	for i, k := range kernels {
		if b != nil && !b.built[k.Fingerprint] {
			kernels[i].Changed = result.NewCode
		}
	}
}

func (b *Baseline) difference(test string, sharedProcess bool, k *result.Kernel, launches []result.Launch) result.Difference {
	switch {
	case b == nil:
		return result.NoBaseline
	case k.Fingerprint == "":
		return result.NoFingerprint
	case !b.built[k.Fingerprint]:
		return result.NewCode
	case b.tests[test] == nil:
		return result.NewTest
	case b.uncleared[use{k.Fingerprint, ""}], b.uncleared[use{k.Fingerprint, test}]:
		return result.NotCleared
	case sharedProcess || b.tests[test].SharedProcess:
		test = "" // another test may have made the launches that a process needs once
	}
	for _, now := range launches {
		if !slices.ContainsFunc(b.launches[use{k.Fingerprint, test}], func(then result.Launch) bool { return alike(then, now) }) {
			return result.NewLaunch
		}
	}
	return ""
}

// alike reports whether two launches are the same, as far as both are known.
func alike(a, b result.Launch) bool {
	if a.Sizes == "" || b.Sizes == "" {
		a.Sizes, a.Uneven = b.Sizes, b.Uneven
	}
	return a == b
}

package dispatch

import (
	"github.com/cordon-ci/cordon/internal/result"
	"github.com/cordon-ci/cordon/internal/verdict"
)

// A diagnosis takes seconds. Tests of one suite that fail in one way get a few,
// and a few more each time that finds a new cause.
const (
	diagnosesPerCause = 3
	maxDiagnoses      = 30
	// maxProbed is how many tests are probed, which takes up to some twenty attempts each.
	maxProbed = 10
)

// budget limits the reruns that only explain a verdict. The zero budget is unspent.
type budget struct {
	total  int
	probed int
	groups map[failureKind]*spending
}

// failureKind is what tests that fail in one way have in common.
type failureKind struct {
	suite   string
	symptom verdict.Symptom
}

type spending struct {
	diagnoses int
	causes    map[cause]bool
}

// cause is the bug that a diagnosis found. It is zero if that found none.
type cause = result.FindingKey

func (b *budget) groupOf(in *instance) *spending {
	if b.groups == nil {
		b.groups = map[failureKind]*spending{}
	}
	kind := failureKind{in.Suite, verdict.SymptomOf(in.attempts)}
	if b.groups[kind] == nil {
		b.groups[kind] = &spending{causes: map[cause]bool{}}
	}
	return b.groups[kind]
}

// spend reports whether the instance may be diagnosed, and if so counts that.
func (b *budget) spend(in *instance) bool {
	group := b.groupOf(in)
	if b.total >= maxDiagnoses || group.diagnoses >= diagnosesPerCause*max(1, len(group.causes)) {
		return false
	}
	b.total++
	group.diagnoses++
	return true
}

// spendOnProbes reports whether one more test may be probed, and if so counts that.
func (b *budget) spendOnProbes() bool {
	b.probed++
	return b.probed <= maxProbed
}

// learn notes what a diagnosis found.
func (b *budget) learn(in *instance, r result.Result) {
	var c cause
	if open := result.Open(r.Findings); len(open) > 0 {
		c = open[0].Key()
	}
	b.groupOf(in).causes[c] = true
}

package run

import (
	"github.com/cordon-ci/cordon/internal/result"
	"github.com/cordon-ci/cordon/internal/verdict"
)

// A diagnosis takes seconds. Tests of one suite that fail in one way get a few,
// and a few more each time that finds a new cause.
const (
	diagnosesPerCause = 3
	maxDiagnoses      = 30
)

// budget limits the reruns that diagnose faults.
type budget struct {
	total  int
	spent  map[symptom]int
	causes map[symptom]map[string]bool
}

type symptom struct{ suite, how string }

func symptomOf(u *unit) symptom { return symptom{u.Suite, verdict.Symptom(u.attempts)} }

// spend reports whether u may be diagnosed.
func (b *budget) spend(u *unit) bool {
	if b.spent == nil {
		b.spent, b.causes = map[symptom]int{}, map[symptom]map[string]bool{}
	}
	s := symptomOf(u)
	if b.total >= maxDiagnoses || b.spent[s] >= diagnosesPerCause*max(1, len(b.causes[s])) {
		return false
	}
	b.total++
	b.spent[s]++
	return true
}

// learn notes what a diagnosis found.
func (b *budget) learn(u *unit, r result.Result) {
	s := symptomOf(u)
	if b.causes[s] == nil {
		b.causes[s] = map[string]bool{}
	}
	b.causes[s][r.Cause] = true
}

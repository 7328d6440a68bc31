package worker

import (
	"slices"

	"github.com/cordon-ci/cordon/internal/result"
	"github.com/cordon-ci/cordon/suites"
)

// shareLaunches leaves each attempt of a shared process with its own part of the recording.
//
// What came before the first test counts for all, as it would in a process of each one's
// own. What came between tests, such as a suite's set-up, counts for the next. A test
// whose beginning was not seen keeps the whole, less what could excuse its failure.
func shareLaunches(j Job, attempts []result.Attempt) {
	batcher, ok := j.Tests[0].Case.Program.(suites.Batcher)
	if !ok || len(attempts) < 2 || attempts[0].Recording == nil {
		return
	}
	whole, own := attempts[0].Recording, map[string][]result.Period{}
	for _, t := range j.Tests {
		own[t.Case.Name] = nil
	}
	var common, pending []result.Period
	latest := ""
	for _, period := range whole.Periods {
		name, _, _ := batcher.Progress(period.Boundary)
		if _, isTest := own[name]; isTest {
			own[name], pending, latest = append(append(own[name], pending...), period), nil, name
		} else if period.Boundary == "" {
			common = append(common, period)
		} else {
			pending = append(pending, period)
		}
	}
	own[latest] = append(own[latest], pending...)
	for i, t := range j.Tests {
		if periods := own[t.Case.Name]; len(periods) > 0 {
			attempts[i].Recording = &result.Recording{Periods: slices.Concat(common, periods), Incomplete: whole.Incomplete}
		}
	}
	for i := range whole.Periods {
		whole.Periods[i].Misaligned = false
	}
}

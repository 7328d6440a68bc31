package html

import (
	"cmp"
	"slices"
	"strings"

	"github.com/cordon-ci/cordon/internal/report/explain"
	"github.com/cordon-ci/cordon/internal/result"
)

const (
	// maxAttempts is enough for retries and reruns; repeats have their rate.
	maxAttempts = 12
	maxHeadline = 300
	// maxRepeated is the longest message that is shown whole although the output has it too.
	maxRepeated = 500
)

// test is a row of the page. Its short keys are repeated for every test.
type test struct {
	ID        string         `json:"id"`
	Status    result.Status  `json:"s"`
	Duration  result.Seconds `json:"d"`              // of all its attempts
	Attempts  int            `json:"n,omitempty"`    // if there were several
	Runs      int            `json:"runs,omitempty"` // if it was repeated; only some of them have their attempts kept
	Headline  string         `json:"h,omitempty"`
	Repro     string         `json:"r,omitempty"`
	Unguarded result.Guarded `json:"g,omitempty"` // its mark, if the guard did not check it
	Warned    bool           `json:"w,omitempty"`
	Detail    *detail        `json:"more,omitempty"`
	Cut       bool           `json:"cut,omitempty"` // there was no room for Detail
}

type detail struct {
	Diagnosis string        `json:"diagnosis,omitempty"`
	Message   string        `json:"message,omitempty"`
	Place     string        `json:"place,omitempty"`
	Findings  []finding     `json:"findings,omitempty"`
	Remarks   string        `json:"remarks,omitempty"`
	Attempts  []attempt     `json:"attempts,omitempty"`
	Ranks     []rank        `json:"ranks,omitempty"`
	Logs      []explain.Log `json:"logs,omitempty"`
}

type attempt struct {
	How      string         `json:"how"`
	Status   result.Status  `json:"status"`
	Duration result.Seconds `json:"duration"`
	Note     string         `json:"note,omitempty"`
}

func testOf(r *result.Result) test {
	t := test{
		ID: explain.Name(r.ID), Status: r.Status, Duration: r.TotalDuration(), Warned: len(r.Warnings) > 0,
		Headline: explain.Shorten(explain.Headline(r), maxHeadline), Repro: explain.Name(r.Repro),
	}
	if len(r.Attempts) > 1 {
		t.Attempts = len(r.Attempts)
	}
	if r.Repeats != nil {
		t.Runs = r.Repeats.Runs
	}
	if r.Guard != result.GuardOn {
		t.Unguarded = r.Guard
	}
	return t
}

// detail returns all else that is known of t, with about limit bytes of output.
func (r *report) detail(t *result.Result, limit int) *detail {
	d := &detail{
		Diagnosis: explain.Readable(t.Diagnosis),
		Place:     r.place(explain.FailingLine(t)),
		Findings:  r.unexcused(t.Findings),
		Remarks:   remarksOf(*t),
	}
	if ranks := ranksOf(t); len(ranks) > 0 {
		limit /= 2
		for _, each := range ranks {
			d.Ranks = append(d.Ranks, rankOf(each, t, limit/len(ranks)))
		}
	}
	d.Logs = explain.Logs(t, limit)
	if len(t.Message) <= maxRepeated {
		d.Message = explain.Message(t, nil, limit)
	} else {
		d.Message = explain.Message(t, d.Logs, limit)
	}
	if len(t.Attempts) > 1 && len(t.Attempts) <= maxAttempts {
		main := mainAttempt(t)
		for i := range t.Attempts {
			a := attemptOf(t.Attempts[i], t.Attempts[0], i == main)
			if t.Repeats != nil { // each run begins with a first attempt
				a.How = strings.Replace(a.How, purposes[result.First], "run", 1)
			}
			d.Attempts = append(d.Attempts, a)
		}
	}
	return d
}

// remarksOf leaves out excused findings, to which the page has links.
func remarksOf(t result.Result) string {
	t.Findings = nil
	return explain.Remarks(&t).String()
}

// mainAttempt returns the index of the attempt whose time and output are t's, or -1.
func mainAttempt(t *result.Result) int {
	return slices.IndexFunc(t.Attempts, func(a result.Attempt) bool { return a.Duration == t.Duration && a.Log == t.Log })
}

var purposes = map[result.Purpose]string{
	result.First:    "first run",
	result.Retry:    "retry",
	result.Confirm:  "rerun to confirm the result",
	result.Provoke:  "rerun to provoke a bug",
	result.Probe:    "rerun to narrow the cause down",
	result.Diagnose: "rerun to name the kernel",
	result.Inspect:  "rerun to look for a bug",
	result.Sanitize: "rerun to check its kernels",
	result.Recur:    "rerun to see whether it fails again",
}

// attemptOf describes an attempt, and how it differs from its test's first.
func attemptOf(a, first result.Attempt, isMain bool) attempt {
	how := []string{cmp.Or(purposes[a.Purpose], string(a.Purpose))}
	if a.Screening != nil {
		how = append(how, "under the guard")
	}
	if a.ToolName != "" {
		how = append(how, "under "+a.ToolName)
	}
	if first.Changes.Has(result.PoolsOff) && !a.Changes.Has(result.PoolsOff) {
		how = append(how, "with memory pools on")
	}
	if a.Shared() {
		how = append(how, "in a shared process")
	}
	if first.Changes.Has(result.SharedGPU) && a.AloneOnGPU() {
		how = append(how, "alone on its GPU")
	}
	var notes []string
	if isMain {
		notes = append(notes, "main attempt")
	}
	for _, trip := range a.Trips() {
		notes = append(notes, "the guard saw "+explain.FirstLine(trip.Text))
	}
	if open := result.Open(a.Findings); len(open) > 0 {
		notes = append(notes, explain.Count(len(open), "finding"))
	}
	if a.Void != "" {
		notes = append(notes, "not counted: "+explain.FirstLine(a.Void))
	}
	return attempt{strings.Join(how, ", "), a.Status, a.Duration, strings.Join(notes, "; ")}
}

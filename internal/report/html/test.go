package html

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/cordon-ci/cordon/internal/report/explain"
	"github.com/cordon-ci/cordon/internal/result"
)

// The bytes of detail that a page holds, which decide how soon it opens.
const (
	failuresRoom = 16 << 20
	othersRoom   = 4 << 20
	maxFailure   = 128 << 10 // some 1,500 lines of output
	maxOther     = 8 << 10
	// minShare is the least room in which a log says anything. With less for
	// each, the first tests get this much and the last get none.
	minShare = 1 << 10
	// examples is how many causes have one failure told in full whatever the
	// room: the page opens on these.
	examples = 32
	// maxAttempts is enough for retries and reruns; repeats have their rate.
	maxAttempts = 12
	maxHeadline = 300
)

// test is a row of the page. Its short keys are repeated for every test.
type test struct {
	ID       string         `json:"id"`
	Status   result.Status  `json:"s"`
	Duration result.Seconds `json:"d"`
	Headline string         `json:"h,omitempty"`
	Repro    string         `json:"r,omitempty"`
	Detail   *detail        `json:"more,omitempty"`
	Cut      bool           `json:"cut,omitempty"` // there was no room for Detail
}

type detail struct {
	Diagnosis string        `json:"diagnosis,omitempty"`
	Message   string        `json:"message,omitempty"`
	Place     string        `json:"place,omitempty"`
	Findings  []finding     `json:"findings,omitempty"`
	Remarks   string        `json:"remarks,omitempty"`
	Attempts  []string      `json:"attempts,omitempty"`
	Logs      []explain.Log `json:"logs,omitempty"`
}

type pool struct{ bytes, takers, most int }

// budget shares the page's room among the tests that have details to show.
type budget struct {
	run              *result.Run
	failures, others pool
	isExample        map[int]bool
}

func newBudget(run *result.Run, causes []cause) *budget {
	b := &budget{run, pool{failuresRoom, 0, maxFailure}, pool{othersRoom, 0, maxOther}, map[int]bool{}}
	for _, c := range causes[:min(len(causes), examples)] {
		b.isExample[c.Tests[0]] = true
	}
	for i := range run.Tests {
		if p := b.pool(&run.Tests[i]); p != nil {
			p.takers++
		}
	}
	return b
}

// pool returns the pool that pays for r's details, or nil if it has none.
func (b *budget) pool(r *result.Result) *pool {
	switch {
	case r.Status.Red() || r.Status == result.Flaky:
		return &b.failures
	case r.Log != "" || len(r.Findings) > 0 || len(r.Warnings)+len(r.Raised) > 0 || len(r.Attempts) > 1:
		return &b.others
	}
	return nil
}

// encode returns the run's ith test, with details if there is room.
func (b *budget) encode(i int) ([]byte, error) {
	r := &b.run.Tests[i]
	t := test{
		ID: explain.Name(r.ID), Status: r.Status, Duration: r.Duration,
		Headline: explain.Shorten(explain.Headline(r), maxHeadline), Repro: explain.Name(r.Repro),
	}
	p := b.pool(r)
	if p == nil {
		return json.Marshal(t)
	}
	share := min(max(p.bytes/p.takers, minShare), p.most)
	p.takers--
	switch {
	case b.isExample[i]:
		share = p.most
	case p.bytes <= 0:
		t.Cut = true
		return json.Marshal(t)
	}
	t.Detail = detailOf(b.run, r, share)
	data, err := json.Marshal(t)
	p.bytes -= len(data)
	return data, err
}

func detailOf(run *result.Run, r *result.Result, limit int) *detail {
	logs := explain.Logs(r, limit)
	d := &detail{
		Diagnosis: explain.Readable(r.Diagnosis),
		Message:   explain.Message(r, logs, limit),
		Place:     explain.Place(explain.Relative(run.Root, r.File), r.Line),
		Findings:  findingsOf(run, result.Open(r.Findings)),
		Remarks:   explain.Remarks(r).String(),
		Logs:      logs,
	}
	if len(r.Attempts) > 1 && len(r.Attempts) <= maxAttempts {
		for _, a := range r.Attempts {
			d.Attempts = append(d.Attempts, attemptOf(a))
		}
	}
	return d
}

func attemptOf(a result.Attempt) string {
	how := []string{string(a.Purpose)}
	if a.Guard {
		how = append(how, "under the guard")
	}
	if a.Tool != "" {
		how = append(how, "under "+a.Tool)
	}
	if a.Batch {
		how = append(how, "in a batch")
	}
	if a.Solo {
		how = append(how, "alone on its GPU")
	}
	s := fmt.Sprintf("%s: %s in %s", strings.Join(how, ", "), a.Status, explain.Duration(a.Duration))
	if open := result.Open(a.Findings); len(open) > 0 {
		s += ", with " + explain.Count(len(open), "finding")
	}
	if a.Void != "" {
		s += " (not counted: " + explain.FirstLine(a.Void) + ")"
	}
	return s
}

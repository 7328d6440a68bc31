package journal

import (
	"bufio"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/cordon-ci/cordon/internal/result"
	"github.com/cordon-ci/cordon/internal/verdict"
)

// Record is the sum of a journal's events so far.
type Record struct {
	Header
	Dir     string
	Results []result.Result // in the plan's order; Status is empty until there is a verdict
	Running map[string]bool // by id
	Ended   bool
	Resumes int

	index      map[string]int
	hasKernel  map[string]bool
	run        result.Run // its lists and duration
	possible   []verdict.PossibleIncident
	coverage   []result.CodeCoverage
	settled    bool
	superseded bool  // see [Supersede]
	damage     int64 // the offset of the first line that made no sense, or 0
	offset     int64 // of the first line not yet read
}

// plausible bounds a count that may come from a damaged file.
const plausible = 1 << 20

// NewRecord returns the record of a journal in dir that holds just the header.
func NewRecord(dir string, h Header) *Record {
	n := min(max(h.Tests, 0), plausible)
	return &Record{Header: h, Dir: dir, Results: make([]result.Result, 0, n), Running: map[string]bool{}, index: make(map[string]int, n)}
}

// Read reads the journal in dir, which may be unfinished or torn.
func Read(dir string) (*Record, error) {
	r := &Record{Dir: dir}
	if _, err := r.Follow(); err != nil {
		return nil, err
	}
	switch {
	case r.Planned():
		r.superseded = exists(supersededMark(dir))
		return r, nil
	case r.damage > 0:
		return nil, r.damaged()
	}
	return nil, fmt.Errorf("%s: the run ended before its plan was written", dir)
}

// damaged is a problem that no resume clears: the line may have held the only
// evidence of a fault.
func (r *Record) damaged() result.Problem {
	return result.Problem{
		Code:    result.ExitEnvironment,
		Message: fmt.Sprintf("%s is damaged at byte %d; start a new run", filepath.Join(r.Dir, fileName), r.damage),
	}
}

// Stopped reports whether the latest try was cut short by something that
// another try may not meet: an interrupt, or its machine.
func (r *Record) Stopped() bool { return slices.ContainsFunc(r.run.Problems, stops) }

func stops(p result.Problem) bool {
	return p.Code == result.ExitInterrupted || p.Code == result.ExitEnvironment
}

// Planned reports whether the record holds the whole plan.
func (r *Record) Planned() bool { return r.Version > 0 && len(r.Results) == r.Tests }

// Follow applies the whole lines that have been added to the journal since the
// last call, and returns the ids of the tests that they gave a verdict.
func (r *Record) Follow() (judged []string, err error) {
	path := filepath.Join(r.Dir, fileName)
	f, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("%s is not a run's folder: %w", r.Dir, err)
	}
	defer f.Close()
	if _, err := f.Seek(r.offset, io.SeekStart); err != nil {
		return nil, err
	}
	for lines := bufio.NewReader(f); ; {
		line, err := lines.ReadBytes('\n')
		if errors.Is(err, io.EOF) {
			return judged, nil
		} else if err != nil {
			return nil, err
		}
		var e Event
		switch {
		case r.offset == 0:
			var h Header
			if json.Unmarshal(line, &h) != nil || h.Version == 0 {
				return nil, fmt.Errorf("%s is not a journal of cordon's", path)
			} else if h.Version > Version {
				return nil, fmt.Errorf("%s has format %d, from a newer cordon; upgrade this one", path, h.Version)
			}
			*r = *NewRecord(r.Dir, h)
		case json.Unmarshal(line, &e) != nil || !r.fits(e):
			r.damage = cmp.Or(r.damage, r.offset)
		default:
			if r.Apply(e); e.Result != nil {
				judged = append(judged, e.ID)
			}
		}
		r.offset += int64(len(line))
	}
}

// fits reports whether e is about a test of the plan, and has a known status.
func (r *Record) fits(e Event) bool {
	switch {
	case e.Test != nil:
		return r.Result(e.Test.ID) == nil && e.Late == r.Planned()
	case e.Attempt != nil:
		return r.Result(e.ID) != nil && slices.Contains(result.Statuses, e.Attempt.Status)
	case e.Result != nil:
		return r.Result(e.ID) != nil && slices.Contains(result.Statuses, e.Result.Status)
	}
	return true
}

// Resumable says why a run with this header can't continue the record, if it can't.
func (r *Record) Resumable(h Header) error {
	switch was, is := r.Info.Shard, h.Info.Shard; {
	case r.superseded && r.Ended && !r.Stopped():
		return fmt.Errorf("can't resume %s: its last run ended before any test began, and the one before that is complete; start a new run", r.Dir)
	case r.Digest == h.Digest:
		return nil
	case was != nil && is != nil && *was != *is:
		return fmt.Errorf("can't resume %s: the tests or --timings have changed since, and with them its shard; start a new run", r.Dir)
	}
	return fmt.Errorf("can't resume %s: its tests or their files have changed since (it had %d tests, and there are %d); start a new run", r.Dir, r.Tests, h.Tests)
}

// Result returns what is known of the test with this id, or nil.
func (r *Record) Result(id string) *result.Result {
	if i, ok := r.index[id]; ok {
		return &r.Results[i]
	}
	return nil
}

// Apply adds one event.
func (r *Record) Apply(e Event) {
	switch t := r.Result(e.ID); {
	case e.Test != nil:
		if e.Late {
			r.Tests++
		}
		r.index[e.Test.ID] = len(r.Results)
		r.Results = append(r.Results, result.Result{Test: *e.Test})
	case e.Started && t != nil:
		t.Message, r.Running[e.ID] = "it was still running when the run's journal was last written", true
	case e.Attempt != nil && t != nil:
		t.Attempts = append(t.Attempts, *e.Attempt)
	case e.Result != nil && t != nil:
		test := t.Test
		*t = *e.Result
		t.Test, t.Repro = test, cmp.Or(e.Repro, test.Repro)
		t.XFail = cmp.Or(e.Result.XFail, test.XFail) // a resumed run may have other overrides
		delete(r.Running, e.ID)
	case e.Diagnosis != "" && t != nil:
		t.Diagnosis = e.Diagnosis
	case e.PossibleIncident != nil:
		r.possible = append(r.possible, *e.PossibleIncident)
	case e.Unattributed != nil:
		r.run.Unattributed = append(r.run.Unattributed, e.Unattributed...)
	case e.Kernels != nil:
		r.addKernels(e.Kernels)
	case e.Warning != "":
		r.run.Warnings = appendNew(r.run.Warnings, e.Warning)
		if e.Risk != "" {
			r.run.Risks = appendNew(r.run.Risks, e.Risk)
		}
	case e.Hint != "":
		r.run.Hints = appendNew(r.run.Hints, e.Hint)
	case e.Problem != nil:
		r.run.Problems = appendNew(r.run.Problems, *e.Problem)
	case e.Coverage != nil:
		r.coverage = append(r.coverage, *e.Coverage)
	case e.Resumed != nil:
		r.resume(e.Resumed)
	case e.Ended != nil:
		r.Ended = true
		r.run.Duration += *e.Ended
	}
}

func (r *Record) resume(info *result.Info) {
	r.Ended, r.run.Problems = false, slices.DeleteFunc(r.run.Problems, stops)
	r.superseded = false
	r.Resumes++
	clear(r.Running)
	r.Info.GPUs = appendNew(r.Info.GPUs, info.GPUs...)
	for i := range r.Results {
		// A verdict stands. Without one, only failures are kept, to be explained.
		if t := r.standing(r.Results[i]); t.Status == result.NotRun {
			r.Results[i] = result.Result{Test: t.Test, Attempts: verdict.Failures(t.Attempts)}
		} else {
			r.Results[i] = t
		}
	}
}

// standing returns t's verdict, or what its attempts so far amount to.
func (r *Record) standing(t result.Result) result.Result {
	if t.Status != "" {
		return t
	}
	v, _ := verdict.Decide(verdict.Policy{XFail: t.XFail, Fixture: t.Fixture}, t.Attempts)
	// An attempt is journaled only if more were to come, so nothing but a failure is final.
	if !v.Status.Red() && v.Status != result.NotRun {
		v = result.Result{Status: result.NotRun}
	}
	v.Test, v.Message = t.Test, cmp.Or(v.Message, t.Message)
	if v.Status != result.NotRun && v.Message == t.Message {
		v.Message = ""
	}
	return v
}

func appendNew[T comparable](list []T, items ...T) []T {
	for _, item := range items {
		if !slices.Contains(list, item) {
			list = append(list, item)
		}
	}
	return list
}
